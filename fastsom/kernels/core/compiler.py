"""The decorators that kernels are written with.

No fast-math flag is set: kernels state their own vector arithmetic, and they rely on NaN and
infinity behaving as IEEE 754 says.
"""

import gc
import inspect
import secrets
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import cache, partial
from typing import Any

import numba
from numba.extending import intrinsic

from fastsom.kernels.core import internals

#: A kernel that takes longer than this is being compiled, not read from the cache.
_SECONDS_TO_LOAD = 1.0


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a serial function that Python calls. It releases the GIL and is cached."""
    compiled = numba.njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    internals.use_own_cache(compiled)
    internals.wrap_compilation(compiled, interruptibly)
    return compiled


def interruptibly(compile_it: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Compile on another thread and wait, so that Ctrl-C is seen at once.

    LLVM holds a thread for seconds at a time, and its callbacks swallow KeyboardInterrupt.
    """
    if threading.current_thread() is not threading.main_thread():
        return compile_it(*args, **kwargs)
    outcome: Future[Any] = Future()

    def work() -> None:
        collecting = gc.isenabled()
        gc.disable()  # It would go over the compiler's millions of objects again and again.
        try:
            result = partial(outcome.set_result, compile_it(*args, **kwargs))
        except BaseException as error:
            result = partial(outcome.set_exception, error)
        if collecting:
            gc.enable()
        result()

    # CPython maps and unmaps memory whenever calls cross the end of a 16 kB piece of its stack,
    # which the compiler's deep recursion does all the time. One huge frame brings a larger piece.
    work.__code__ = work.__code__.replace(co_stacksize=1 << 16)
    threading.Thread(target=work, name="fastsom-compiler").start()
    if not wait([outcome], _SECONDS_TO_LOAD).done:
        _announce_compiling()
    return outcome.result()


@cache
def _announce_compiling() -> None:
    if sys.stderr is not None and sys.stderr.isatty():
        print("fastsom is compiling its kernels. Later runs will reuse them.", file=sys.stderr)


def subroutine(function: Callable[..., Any], inline: bool = False) -> Any:
    """Compile a function that only compiled code calls. It cannot allocate arrays."""
    if function.__closure__:
        # Numba tells closures of one function apart by a counter, which starts anew in each
        # process. Cached by two processes, they would share a symbol, and the first would run.
        function.__qualname__ += f"_{secrets.token_hex(8)}"

    def typer(_: Any, *arguments: Any) -> Any:
        compiled = internals.compile_inner(function, arguments, inline)

        def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            status, result = internals.emit_call(context, builder, compiled, values)
            internals.emit_raise_if(context, builder, status)
            return result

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
