/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_VMLINUX_H
#define _KSLED_VMLINUX_H

#include "text/source.h"

int ksled_vmlinux_find(struct ksled_source *source);

#endif /* _KSLED_VMLINUX_H */
