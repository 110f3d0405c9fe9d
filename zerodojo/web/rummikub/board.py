"""A rack and a table on the page. tile_board.js draws them, and reports what is moved."""

from nicegui import events, ui

from zerodojo.web.rummikub.layout import BOX, Layout


class TileBoard(ui.element, component="tile_board.js", dependencies=["../static/gestures.js"]):
    """With `has_box`, any tile can be taken out of the box, or put back."""

    def __init__(self, has_box: bool = False) -> None:
        super().__init__()
        self._has_box = has_box
        self.props["box"] = list(BOX) if has_box else []

    def show(self, layout: Layout, editable: bool) -> None:
        if layout.recent:
            layout = Layout.of(layout.rack_names, layout.turn["table"], layout.recent)
        rack, *table = (
            [{"name": tile.name, "isNew": tile.is_new} for tile in tiles]
            for tiles in (layout.rack, *layout.table)
        )
        self.props.update(rack=rack, table=table, editable=editable)

    def moved(self, layout: Layout, event: events.GenericEventArguments) -> Layout:
        return layout.move(event.args["sources"], event.args["target"], freely=self._has_box)
