# Draws the replica. Click an item and then a free cell to move it, or a drop to pick it up.
# A click changes nothing here: the picture follows what the game server sends.
extends VBoxContainer

const CELL_SIZE := Vector2(46, 46)

var _held := {}


func _ready() -> void:
	$Replica.connect("changed", self, "_redraw")
	$Replica.connect("refused", $Status, "set_text")
	$Replica.connect("disconnected", $Status, "set_text", ["Connecting"])


func _redraw() -> void:
	$Status.text = "Click an item, and then a free cell"
	for child in $Grids.get_children() + $Loose.get_children():
		child.get_parent().remove_child(child)
		child.queue_free()
	for container in $Replica.grids:
		_add_grid(container, $Replica.grids[container])
	for id in $Replica.items:
		var item: Dictionary = $Replica.items[id]
		var label := "%s x%d" % [item.name, item.count]
		for cell in item.cells:
			var button: Button = $Grids.get_node("%s/%d,%d" % [item.at.container, cell[0], cell[1]])
			button.text = item.name
			button.hint_tooltip = label
			button.set_meta("item", id)
		if item.cells.empty():
			_add_loose(id, label, item.at.container == "ground")


func _add_grid(container: String, size: Array) -> void:
	var grid := GridContainer.new()
	grid.name = container
	grid.columns = size[0]
	$Grids.add_child(grid)
	for y in range(size[1]):
		for x in range(size[0]):
			var button := Button.new()
			button.name = "%d,%d" % [x, y]
			button.rect_min_size = CELL_SIZE
			button.clip_text = true
			var cell := {"container": container, "x": x, "y": y}
			button.connect("pressed", self, "_on_cell", [button, cell])
			grid.add_child(button)


func _add_loose(id: String, label: String, is_drop: bool) -> void:
	var button := Button.new()
	button.text = "Pick up " + label if is_drop else label
	button.disabled = not is_drop
	button.connect("pressed", $Replica, "send", [{"do": "pickup", "item": id}])
	$Loose.add_child(button)


func _on_cell(button: Button, cell: Dictionary) -> void:
	if button.has_meta("item"):
		var id: String = button.get_meta("item")
		_held = {"do": "move", "item": id, "seen_at": $Replica.items[id].at}
		$Status.text = "Holding " + button.text
	elif not _held.empty():
		_held["to"] = cell
		$Replica.send(_held)
		_held = {}
