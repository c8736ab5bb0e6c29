# Loads the example's scene, presses the buttons that a file lists, and prints each new screen.
extends SceneTree

var _scene: Node = load("res://bag.tscn").instance()
var _pressed := 0
var _printed := ""


func _initialize() -> void:
	root.add_child(_scene)


func _idle(_delta: float) -> bool:
	var file := File.new()
	file.open(OS.get_environment("PRESSES"), File.READ)
	var presses := file.get_as_text().split("\n", false)
	file.close()
	while _pressed < presses.size():
		_buttons()[presses[_pressed]].emit_signal("pressed")
		_pressed += 1
	var screen := {"status": _scene.get_node("Status").text}
	var buttons := _buttons()
	for name in buttons:
		if buttons[name].text:
			screen[name] = buttons[name].text
	if to_json(screen) != _printed:
		_printed = to_json(screen)
		printerr("screen ", _printed)
	return false


func _buttons() -> Dictionary:
	var found := {}
	for grid in _scene.get_node("Grids").get_children():
		for button in grid.get_children():
			found[grid.name + " " + button.name] = button
	for button in _scene.get_node("Loose").get_children():
		found[button.text] = button
	return found
