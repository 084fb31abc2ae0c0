# SPDX-License-Identifier: GPL-2.0
#
# What the tables share.

def fixed($digits): pow(10; $digits) as $scale | (. * $scale | round) as $n |
	"\(if $n < 0 then "-" else "" end)\($n | fabs / $scale | floor)" +
	if $digits > 0 then "." + ("\($n | fabs % $scale + $scale)" | .[1:]) else "" end;
def pad($width): " " * ([$width - length, 1] | max);
def known(f): if . == null then "-" else f end;

# Under --icount, the TSC also advances by one for each nanosecond that the guest idles.
def busy: .tsc - .idle_ns;
