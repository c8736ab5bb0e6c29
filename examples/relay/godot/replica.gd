# The player's copy of what the game server shows them. It reconnects, and resyncs after a gap.
extends Node

signal changed
signal refused(reason)
signal disconnected

var items := {}
var grids := {}

var _socket := WebSocketClient.new()
var _options := {}
var _expected := 0  # The next message's number, or 0 while only a whole copy will do.


func _ready() -> void:
	for argument in OS.get_cmdline_args():
		var parts: Array = argument.split("=", true, 1)
		_options[parts.front()] = parts.back()
	_socket.connect("connection_established", self, "_on_open")
	_socket.connect("data_received", self, "_on_data")
	_socket.connect("connection_closed", self, "_on_closed")
	_socket.connect("connection_error", self, "_on_closed")
	_open()


func _process(_delta: float) -> void:
	_socket.poll()


func send(click: Dictionary) -> void:
	if _socket.get_connection_status() == WebSocketClient.CONNECTION_CONNECTED:
		_socket.get_peer(1).put_packet(to_json(click).to_utf8())


func _open() -> void:
	_expected = 0
	_socket.disconnect_from_host()
	if _socket.connect_to_url(_options.get("--url", "ws://127.0.0.1:8760/")) != OK:
		_on_closed()


func _on_open(_protocol: String) -> void:
	_socket.get_peer(1).set_write_mode(WebSocketPeer.WRITE_MODE_TEXT)
	_socket.get_peer(1).put_packet(_options.get("--ticket", "").to_utf8())


func _on_closed(_was_clean := false) -> void:
	emit_signal("disconnected")
	get_tree().create_timer(1).connect("timeout", self, "_open")


func _on_data() -> void:
	var message: Dictionary = parse_json(_socket.get_peer(1).get_packet().get_string_from_utf8())
	if message.has("refused"):
		emit_signal("refused", message.refused)
		return
	if message.has("grids"):
		grids = message.grids
		items = {}
	elif message.number != _expected:
		if _expected != 0:
			_expected = 0
			send({"do": "resync"})
		return
	_expected = int(message.number) + 1
	for id in message.gone:
		items.erase(id)
	for id in message.items:
		items[id] = message.items[id]
	emit_signal("changed")
