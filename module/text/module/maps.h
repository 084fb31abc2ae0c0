/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_MAPS_H
#define _KSLED_MAPS_H

struct ksled_landmarks;
struct ksled_source;
struct ksled_text;
struct module;

/* Each object with sleds refers to this. Other sleds would get another name. */
extern const char ksled_sleds_v1;

int ksled_maps_check(struct module *mod);
void ksled_maps_find_entries(struct ksled_text *text);
void ksled_maps_list(const struct ksled_source *source, struct ksled_landmarks *marks);

#endif /* _KSLED_MAPS_H */
