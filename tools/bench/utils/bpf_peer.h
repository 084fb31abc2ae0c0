/* SPDX-License-Identifier: GPL-2.0 */
/* BPF programs on the entry and exit of a function of the kernel's. They stay until we exit. */
#ifndef BENCH_BPF_PEER_H
#define BENCH_BPF_PEER_H

#include <linux/types.h>

void bpf_attach_empty(const char *function);
/* Each stores the time and its kind in a ring in a per-CPU array. Returns that map. */
int bpf_attach_recorders(const char *function);
/* The same with one fsession program, which stores one event for a call. */
int bpf_attach_session(const char *function);
/* How many events they have stored, over all CPUs. */
__u64 bpf_recorded(int map);

#endif /* BENCH_BPF_PEER_H */
