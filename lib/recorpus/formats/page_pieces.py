"""Text with its place on a page. The origin is at the top left."""

from dataclasses import dataclass


@dataclass(slots=True)
class Piece:
    text: str
    left: float
    top: float
    right: float
    bottom: float
    # Of one line, however many the piece has.
    height: float

    @staticmethod
    def around(pieces: "list[Piece]") -> "Piece":
        first = pieces[0]
        box = Piece("", first.left, first.top, first.right, first.bottom, first.height)
        for piece in pieces[1:]:
            box._cover(piece)
        return box

    def absorb(self, other: "Piece", separator: str = " ") -> None:
        self.text += separator + other.text
        self._cover(other)

    def is_level_with(self, other: "Piece") -> bool:
        shared = min(self.bottom, other.bottom) - max(self.top, other.top)
        return 2 * shared >= min(self.height, other.height)

    def overlaps_across(self, other: "Piece") -> bool:
        return self.left < other.right and other.left < self.right

    def _cover(self, other: "Piece") -> None:
        if other.left < self.left:
            self.left = other.left
        if other.top < self.top:
            self.top = other.top
        if other.right > self.right:
            self.right = other.right
        if other.bottom > self.bottom:
            self.bottom = other.bottom


# The pieces that stand side by side, from left to right.
Line = list[Piece]
