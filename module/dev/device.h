/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_DEVICE_H
#define _KSLED_DEVICE_H

int ksled_device_init(void);
void ksled_device_uninit(void);

#endif /* _KSLED_DEVICE_H */
