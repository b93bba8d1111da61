"""gdb on the cpu device."""

from gdb.session import Session, at, frames, heddle_run, prints, stops

LOCALS = ["locals", "scale=10", "--print", "out", "--device", "cpu,threads=1"]
RESULT = "^2 100 9 260 10 260$"


class Cpu(Session):
    def test_a_line_has_a_backtrace_and_variables_without_asking(self) -> None:
        self.converse(
            heddle_run(*LOCALS, "out=zeros:6"),
            f"break {at('twice-return')}",
            f"break {at('never')}",
            stops("run", "twice-return"),
            frames(("twice", "twice-return"), ("weigh", "weigh"), ("locals", "odd")),
            prints("hd_active[0]@4", "{0, 1, 0, 1}"),
            prints("doubled[3]", "26"),
            "up",
            prints("factor", "10"),
            "up",
            prints("scale", "10"),
            prints("out.size.x", "6"),
            prints("i[0]@4", "{0, 1, 2, 3}"),
            prints("both[3]", "{low = 3, high = 1.5}"),
            prints("table[2]", "{4, 5, 7, 9}"),
            prints("primes", "{2, 3, 5, 7}"),
            "delete 1",
            ("continue", RESULT),
        )

    def test_stepping_follows_the_source_and_shows_each_assignment(self) -> None:
        self.converse(
            heddle_run(*LOCALS, "out=zeros:4"),
            "break locals",
            stops("run", "first"),
            stops("next", "second"),
            f"tbreak {at('fill')} if k == 3",
            stops("continue", "fill"),
            prints("table[1][2]", "6"),
            "next",
            stops("next", "sum"),
            stops("next", "add"),
            prints("sum[0]@4", "{2, 4, 7, 10}"),
            "next 2",
            prints("sum[0]@4", "{2, 5, 9, 13}"),
            stops("step", "weigh"),
            stops("finish", "odd"),
            "next",
            stops("next", "store"),
            prints("sum[0]@4", "{2, 100, 9, 260}"),
        )

    def test_full_and_ragged_steps_both_stop(self) -> None:
        self.converse(
            heddle_run(*LOCALS, "out=zeros:67"),
            f"break {at('store')} if i[0] == 0 || i[0] == 64",
            "run",
            prints("hd_active[2]@2", "{1, 1}"),
            "continue",
            prints("hd_active[2]@2", "{1, 0}"),
        )

    def test_variables_and_shared_memory_cross_a_barrier(self) -> None:
        self.converse(
            heddle_run("reverse", "data=iota:8", "--print", "data", "--device", "cpu,threads=1"),
            f"break {at('barrier')}",
            f"break {at('write')}",
            stops("run", "barrier"),
            prints("tile", "{0, 1, 2, 3}"),
            ("step", "^hd_run_steps "),
            stops("step", "after"),
            stops("continue", "write"),
            "continue",
            stops("continue", "write"),
            prints("tile", "{4, 5, 6, 7}"),
            prints("before", "{4, 5, 6, 7}"),
            prints("after", "{7, 6, 5, 4}"),
            ("continue", "^3 2 1 0 7 6 5 4$"),
        )

    def test_lanes_that_were_assigned_apart_are_shown_apart(self) -> None:
        self.converse(
            heddle_run("apart", "out=zeros:4"),
            f"break {at('joined')}",
            stops("run", "joined"),
            prints("side[0]@4", "{1, 2, 1, 2}"),
            prints("rounds[0]@4", "{0, 1, 2, 3}"),
            prints("filled[3]", "30"),
        )

    def test_a_kernel_whose_variables_cannot_be_kept_still_has_lines(self) -> None:
        self.converse(
            heddle_run("through_pointer", "out=iota:2", "--print", "out"),
            f"tbreak {at('applied')}",
            stops("run", "applied"),
            ("continue", "^0 2$"),
        )

    def test_lines_alone_name_the_helpers(self) -> None:
        self.converse(
            heddle_run("tens", "out=zeros:3", "--print", "out", "--debug-info", "lines"),
            f"tbreak {at('cell')}",
            "run",
            frames(("fill", "cell"), ("tens", "tens")),
            ("info args", "No arguments"),
            ("continue", "^0 10 20$"),
        )

    def test_without_debug_information_the_kernel_has_a_name_and_callers(self) -> None:
        self.converse(
            heddle_run(*LOCALS, "out=zeros:6", "--debug-info", "off"),
            "break locals",
            "run",
            "stepi 20",
            ("backtrace", r"^#0 .* in locals \(\)$(?s:.*) hd_call_on_stack "),
        )
