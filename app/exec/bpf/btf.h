/* SPDX-License-Identifier: BSD-3-Clause */

/* The application's BTF, as clients hold it. */

#ifndef EXEC_BTF_H
#define EXEC_BTF_H

#include "exec/bpf/object.h"
#include "xdp/registry/btf.h"

/* The keeper's own copy of the types. A new reference, or NULL with a message. */
struct xdp_btf *btf_copy(uint32_t id);

#endif
