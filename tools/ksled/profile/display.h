/* SPDX-License-Identifier: GPL-2.0 */
/* A profile on the whole of a terminal, and the keys that arrange it. */
#ifndef KSLED_PROFILE_DISPLAY_H
#define KSLED_PROFILE_DISPLAY_H

#include "rows.h"

struct display;

/* NULL if the terminal is unknown, or cannot move its cursor. */
struct display *display_open(struct rows *rows);
/* Act on the keys that have been pressed, and draw. Returns false if it is time to quit. */
bool display_serve(struct display *display);
/* @display may be NULL. */
void display_close(struct display *display);

#endif /* KSLED_PROFILE_DISPLAY_H */
