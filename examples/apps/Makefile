# SPDX-License-Identifier: BSD-3-Clause
# Builds the example applications by pkg-config alone, into the current folder.

VPATH := $(dir $(lastword $(MAKEFILE_LIST)))
CLANG ?= $(shell command -v clang-19 || echo clang)
CFLAGS ?= -O2 -Wall
CPPFLAGS += $(shell pkg-config --cflags xdpmd)
LDLIBS += $(shell pkg-config --libs xdpmd)

.PHONY: all
all: linked firewall firewall.bpf.o

linked: linked.o forward.o
firewall: firewall.o forward.o

linked-static: linked.o forward.o
	$(CC) $(LDFLAGS) $^ -o $@ $(shell pkg-config --static --libs xdpmd)

firewall.bpf.o: firewall.bpf.c firewall.h
	$(CLANG) -target bpf -O2 -g -idirafter /usr/include/$(shell $(CC) -dumpmachine) -c $< -o $@
