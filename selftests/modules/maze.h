/* SPDX-License-Identifier: GPL-2.0 */
/* What the two halves of the fixture ksled_maze share. */
#ifndef _MAZE_H
#define _MAZE_H

/* The ways out of a room. */
#define WAY_RETURN	0
#define WAY_TAIL	1	/* a jump that can be patched, to the first room */
#define WAY_BRANCH	2	/* the same, but conditional */
#define WAY_LEAVE	3	/* a jump to maze_outside() */
#define WAY_INDIRECT	4	/* a jump to maze_target that cannot be patched */
#define WAY_STATIC	5	/* a static call's jump to maze_outside() */
#define WAY_OPAQUE	6	/* a short jump to code that is not traced */
#define WAY_SHORT	7	/* a short jump to the next room */
#define WAY_THUNK	8	/* a jump to maze_target that can */
#define NR_WAYS		9

#ifndef __ASSEMBLY__

#include <linux/types.h>

#define NR_ROOMS	8

extern int (*const maze_rooms[NR_ROOMS])(void);
extern int (*maze_target)(void);

int maze_linger(u32 ways);
int maze_outside(void);

/* It returns 0 by way of an indirect jump, and so can stand for any callback. */
int maze_escape(void);
/* It jumps to that. */
int maze_relay(void);

#endif /* __ASSEMBLY__ */
#endif /* _MAZE_H */
