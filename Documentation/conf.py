# SPDX-License-Identifier: GPL-2.0
#
# Sphinx's settings, for the manual and for the man pages.

project = "ksled"
html_show_copyright = False
highlight_language = "none"
smartquotes = False

man_make_section_directory = False
man_pages = [
    ("commands/" + name, name, summary, [], 1)
    for name, summary in [
        ("ksled", "time every function call in a kernel module"),
        ("ksled-blocks", "count how often each basic block runs"),
        ("ksled-diff", "compare two traces, function by function"),
        ("ksled-doctor", "check what this machine can do"),
        ("ksled-dump", "print every event of a trace"),
        ("ksled-errors", "show where each error arose"),
        ("ksled-export", "convert a trace for another viewer"),
        ("ksled-info", "show how a trace was made, and how complete it is"),
        ("ksled-list", "list the functions of a loaded module"),
        ("ksled-record", "trace the calls in modules to a file"),
        ("ksled-report", "show each function's calls and time"),
        ("ksled-stat", "sum calls in the kernel while a command runs"),
        ("ksled-top", "show the busiest functions as they run"),
        ("ksled-tree", "show each call under its caller"),
        ("ksled-watch", "print each slow, failing or stuck call as it happens"),
        ("ksled-why", "say what slow calls spent their time on, and whom they waited for"),
    ]
]
