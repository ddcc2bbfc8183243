"""What every object of the library has."""

from typing import Any, NoReturn, Self

from ._native import Handle


class Resource:
    """Its memory is freed when it is collected, or at once by `close` or a `with` block."""

    _handle: Handle

    @classmethod
    def _around(cls, handle: Handle, **attributes: Any) -> Self:
        made = cls.__new__(cls)
        vars(made).update(attributes, _handle=handle)
        return made

    def close(self) -> None:
        """What was made from this object goes on working. Closing twice does nothing."""
        self._handle.close()

    @property
    def address(self) -> int:
        """Of the C object, for native code that links the same version of the library."""
        return self._handle.address()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} cannot be pickled; make it in each process")

    # A vocabulary or a grammar is shared, as any value that never changes is.
    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self.__copy__()
