/* SPDX-License-Identifier: GPL-2.0 */
/* Small helpers for DWARF's entries. */
#ifndef KSLED_TYPES_DIES_H
#define KSLED_TYPES_DIES_H

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>

#define for_each_child(child, parent)						\
	for (int end__ = dwarf_child(parent, child); !end__;			\
	     end__ = dwarf_siblingof(child, child))

static inline Dwarf_Die *follow(Dwarf_Die *die, unsigned int name, Dwarf_Die *result)
{
	Dwarf_Attribute attr;

	return dwarf_formref_die(dwarf_attr_integrate(die, name, &attr), result);
}

static inline Dwarf_Word number_of(Dwarf_Die *die, unsigned int name, Dwarf_Word otherwise)
{
	Dwarf_Attribute attr;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attr), &number) ? otherwise : number;
}

static inline bool is_alias(int tag)
{
	return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
	       tag == DW_TAG_restrict_type;
}

#endif /* KSLED_TYPES_DIES_H */
