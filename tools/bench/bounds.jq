# SPDX-License-Identifier: GPL-2.0
#
# Print each promise that one kernel's counts of instructions break.

def promise($kept; $text): if $kept then empty else "not true: \($text)" end;

# Figures have four decimals, and are compared as whole numbers of those.
select(.call) | (.. | numbers) |= (. * 1e4 | round) | .native.unpatched.tsc as $bare |
promise(.native.restored.tsc == $bare and .call.restored.tsc == $bare;
	"a native sled costs the same after unpatching"),
promise(.xray.restored.tsc == .xray.unpatched.tsc; "an XRay sled costs the same after unpatching"),
promise(.block.off.tsc - $bare == 1e4; "a block sled that is off costs one instruction"),
promise(.block.on.tsc - $bare <= 12e4; "a block sled that is on costs at most 12 instructions"),
promise(.call.profile.tsc - $bare < .call.bpf.tsc - .call.kernel.tsc;
	"a profiled call costs less than empty BPF programs")
