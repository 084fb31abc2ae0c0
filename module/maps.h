/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_MAPS_H
#define _KSLED_MAPS_H

struct ksled_marks;
struct ksled_target;
struct module;

/* Each object with sleds refers to this. Other sleds would get another name. */
extern const char ksled_sleds_v1;

int ksled_maps_check(struct module *mod);
void ksled_maps_find_entries(struct ksled_target *target);
void ksled_maps_mark(const struct ksled_target *target, struct ksled_marks *marks);

#endif /* _KSLED_MAPS_H */
