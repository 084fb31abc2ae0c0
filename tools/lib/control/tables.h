/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_TABLES_H
#define KSLED_LIB_TABLES_H

#include "control/device.h"
#include "file/writer.h"

/*
 * Write the tables of @mod, which has just been patched; or after the first time,
 * what has changed in them. Returns how many more functions are selected.
 */
int ksled__tables_store(struct ksled_device *device, const struct ksled_mod *mod,
			struct writer *writer);

#endif /* KSLED_LIB_TABLES_H */
