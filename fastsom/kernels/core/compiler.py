"""Compiler options and the on-disk cache, declared once for every kernel.

No fast-math flag is set: kernels state their own vector arithmetic, and they rely on NaN and
infinity behaving as IEEE 754 says.
"""

import hashlib
import inspect
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Flags, compile_extra
from numba.core.registry import cpu_target
from numba.extending import intrinsic

_OPTIONS = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True}
# Without reference counting, threads do not fight over the counts of the arrays that they share.
_INNER_OPTIONS = {**_OPTIONS, "no_cpython_wrapper": True, "_nrt": False}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a serial function that Python calls. It releases the GIL and is cached."""
    compiled = cached(numba.jit(nogil=True, **_OPTIONS), function)
    # Numba calls this method when it meets new argument types.
    compiled._compile_for_args = partial(interruptibly, compiled._compile_for_args)
    return compiled


def interruptibly(compile_it: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Compile on another thread and wait, so that Ctrl-C is seen at once.

    LLVM holds a thread for seconds at a time, and its callbacks swallow KeyboardInterrupt.
    """
    if threading.current_thread() is not threading.main_thread():
        return compile_it(*args, **kwargs)
    outcome: Future[Any] = Future()

    def work() -> None:
        try:
            outcome.set_result(compile_it(*args, **kwargs))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=work, name="fastsom-compiler").start()
    return outcome.result()


def subroutine(function: Callable[..., Any], inline: bool = False) -> Any:
    """Compile a function that only compiled code calls. It cannot allocate arrays."""

    def typer(_: Any, *arguments: Any) -> Any:
        compiled = compile_inner(function, arguments, inline)

        def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            context.add_linking_libs([compiled.library])
            return context.call_internal(builder, compiled.fndesc, signature, values)

        return compiled.signature, call

    return intrinsic(with_parameters_of(function, typer))


def inlined(function: Callable[..., Any]) -> Any:
    """Like `subroutine`, for a small function that belongs inside its caller's loop."""
    return subroutine(function, inline=True)


def with_parameters_of(function: Callable[..., Any], typer: Any) -> Any:
    """Dress an intrinsic's typing function, which takes `*arguments`, as `function`."""
    context = inspect.Parameter("typing_context", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    typer.__signature__ = inspect.Signature(
        [context, *inspect.signature(function).parameters.values()]
    )
    typer.__name__ = typer.__qualname__ = function.__name__
    typer.__doc__ = function.__doc__
    return typer


@cache
def compile_inner(function: Callable[..., Any], arguments: tuple, inline: bool = False) -> Any:
    """Numba's compile result for these argument types, as code to link into a kernel."""
    flags = Flags()
    cpu_target.options.parse_as_flags(flags, {**_INNER_OPTIONS, "forceinline": inline})
    flags.no_compile = True
    typing, target = cpu_target.typing_context, cpu_target.target_context
    library = _UnfinishedLibrary(target.codegen(), function.__qualname__)
    return compile_extra(typing, target, function, arguments, None, flags, {}, library=library)


class _UnfinishedLibrary(JITCodeLibrary):
    """Numba optimises a function and makes machine code of it, then does both again inside each
    caller. Leaving that to the outermost one takes a third off the first compile."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def cached(compiler: Callable[..., Any], function: Callable[..., Any]) -> Any:
    """Apply a Numba decorator, with a cache that notices edits to the function's callees.

    Numba keys its cache on one file alone, but it names the cache files after the function. So
    the name carries a digest of all else that shapes the machine code.
    """
    function.__qualname__ += f"_{_digest(Path(function.__code__.co_filename))}"
    compiled = compiler(function)
    with suppress(RuntimeError):  # No cache folder is writable: compile in each process.
        compiled.enable_caching()
    return compiled


@cache
def _digest(path: Path) -> str:
    """Of a file, of every kernel module that it imports, directly or not, and of the options."""
    source = path.read_text(encoding="utf-8")
    imported = re.findall(r"^from fastsom\.kernels\.([\w.]+) import", source, re.MULTILINE)
    kernels = Path(__file__).parent.parent
    parts = [_digest(kernels / f"{name.replace('.', '/')}.py") for name in imported]
    return hashlib.sha256(f"{source}{parts}{numba.config.BOUNDSCHECK}".encode()).hexdigest()[:8]
