// SPDX-License-Identifier: BSD-3-Clause

// The same as skeleton.c, on cilium/ebpf: cilium INTERFACE UDP_PORT. It also obeys "pin PATH",
// which makes its link outlast it. Being static, it makes its system calls without libc.
package main

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"log"
	"net"
	"os"
	"strconv"
	"strings"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/link"
	"github.com/cilium/ebpf/perf"
	"github.com/cilium/ebpf/ringbuf"
)

const sightingSize, sampledBytes, perfPages = 16, 48, 4

type monitor struct {
	Program *ebpf.Program `ebpf:"monitor"`
	Records *ebpf.Map     `ebpf:"records"`
	Samples *ebpf.Map     `ebpf:"samples"`
	Data    *ebpf.Map     `ebpf:".data"`
	Bss     *ebpf.Map     `ebpf:".bss"`
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func describe(event []byte) string {
	field := func(i int) uint32 { return binary.LittleEndian.Uint32(event[4*i:]) }
	return fmt.Sprintf("%d length %d ifindex %d queue %d size %d",
		field(0), field(1), field(2), field(3), len(event))
}

func follow(objects *monitor) {
	records := must(ringbuf.NewReader(objects.Records))
	samples := must(perf.NewReader(objects.Samples, perfPages*os.Getpagesize()))
	go func() {
		for {
			fmt.Println("record", describe(must(records.Read()).RawSample))
		}
	}()
	go func() {
		for {
			event := must(samples.Read()).RawSample
			fmt.Printf("sample %s %x\n", describe(event), event[sightingSize:][:sampledBytes])
		}
	}()
}

func main() {
	var objects monitor

	spec := must(ebpf.LoadCollectionSpec("monitor.bpf.o"))
	port := uint16(must(strconv.Atoi(os.Args[2])))
	check(spec.RewriteConstants(map[string]interface{}{"watched_port": port}))
	check(spec.LoadAndAssign(&objects, nil))
	ifindex := must(net.InterfaceByName(os.Args[1])).Index
	attached := must(link.AttachXDP(link.XDPOptions{Program: objects.Program, Interface: ifindex}))
	defer attached.Close()
	follow(&objects)
	fmt.Println("ready")

	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var seen uint32

		switch verb, argument, _ := strings.Cut(lines.Text(), " "); verb {
		case "verdict":
			check(objects.Data.Put(uint32(0), uint32(must(strconv.Atoi(argument)))))
		case "pin":
			check(attached.Pin(argument))
		default:
			return
		}
		check(objects.Bss.Lookup(uint32(0), &seen))
		fmt.Println("seen", seen)
	}
}
