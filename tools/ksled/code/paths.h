/* SPDX-License-Identifier: GPL-2.0 */
/* Which of a function's ops can have made the error that one call of it returned. */
#ifndef KSLED_CODE_PATHS_H
#define KSLED_CODE_PATHS_H

#include "machine.h"

/* Sets a flag in @blamed for each such op. Returns false if that cannot be told, or there is none. */
bool paths_blame(const struct machine *machine, bool *blamed);

#endif /* KSLED_CODE_PATHS_H */
