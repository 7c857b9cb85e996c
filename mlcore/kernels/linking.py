"""Compiling a routine only as far as the kernels that call it need.

numba optimises every function and gives it machine code, and then does both again in each caller.
A routine's own machine code is never run, and leaving it out saves about a quarter of the time to
compile. Like `cache.py`, this builds on numba's private classes.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class RoutineCompiler(Compiler):
    """Give it to numba as a function's `pipeline_class`."""

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _CodeToLink(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class _CodeToLink(JITCodeLibrary):
    """LLVM code that is linked into its callers, and optimised there."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    @property
    def codegen(self) -> "_NoMachineCode":
        return _NoMachineCode()


class _NoMachineCode:
    def set_env(self, name: str, environment: Any) -> None:
        """numba would write the environment's address into the machine code."""
