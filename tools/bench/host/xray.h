/* SPDX-License-Identifier: GPL-2.0 */
/* The peer: an empty function under LLVM XRay's flight data recorder. Failures exit. */
#ifndef KSLED_BENCH_XRAY_H
#define KSLED_BENCH_XRAY_H

void xray_start(void);
void subject_xray(void);
/* Also checks that its buffers are full of calls. */
void xray_stop(void);

#endif /* KSLED_BENCH_XRAY_H */
