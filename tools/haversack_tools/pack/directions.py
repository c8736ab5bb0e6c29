"""The sections in which a pack says how it is to be read. They are not published."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from haversack_kit.content.schema import NOT_A_FLAG, ContentModel

Kind = Literal["items", "tables", "entries", "materials", "modifiers", "sources", "prices", "recipes", "skip"]


class SheetMapping(ContentModel):
    """How to read a file, or a workbook's tab."""

    kind: Kind | None = None
    """What its rows are. skip leaves it out of the pack."""
    columns: dict[str, str | list[str]] = {}
    """By header, the column that it stands for, or skip. A dot reaches into a struct, and * into an array."""
    every_row: dict[str, str] = {}
    """Columns that the sheet lacks, each with the value that all its rows have."""
    others: Literal["skip"] | None = None
    """Leaves out, without a warning, the columns that are neither keys nor mapped."""
    skip_rows: list[Annotated[int, Field(ge=1), NOT_A_FLAG]] = []
    """The numbers of rows that are no content."""
    hidden: Literal["read", "skip"] | None = None
    """What to do with hidden tabs, rows and columns."""

    @model_validator(mode="after")
    def _names_its_kind(self) -> Self:
        if (self.columns or self.every_row) and not self.kind:
            raise ValueError("columns and every_row need the sheet's kind")
        return self


class Directions(ContentModel):
    sheets: dict[str, SheetMapping] = {}
    accept: list[Annotated[str, Field(min_length=8)]] = []
