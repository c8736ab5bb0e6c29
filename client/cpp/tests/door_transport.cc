// A transport for the HTTP door, on bare sockets. It stands in for an engine's modules, to prove that the library works
// without gRPC. It is for the tests only: it has no TLS, and knows only the answers that the door gives.
#include <arpa/inet.h>
#include <poll.h>
#include <unistd.h>

#include "connect.h"

namespace {

using haversack::Duration, haversack::Error, haversack::Request, haversack::Result;

class Connection final : public haversack::Stream {
 public:
  Connection(const Request& request, const std::string& verb, const std::string& headers) : request_(request) {
    const std::string url = Setting(request.IsForLoot() ? "HAVERSACK_LOOT_URL" : "HAVERSACK_INVENTORY_URL");
    const auto port = static_cast<in_port_t>(std::stoi(url.substr(url.rfind(':') + 1)));
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
    if (connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return;
    std::string head = verb + " " + request.path + " HTTP/1.1\r\nHost: localhost\r\n" + headers;
    for (const auto& [name, value] : request.headers) head += name + ": " + value + "\r\n";
    Write(head + "\r\n");
  }

  ~Connection() override { close(socket_); }

  Result<std::string> Post(Duration timeout) {
    patience_ = timeout;
    Write(request_.body);
    const std::string head = ReadHead(), length = "Content-Length: ";
    const std::string body = is_broken_ ? "" : Take(std::stoul(head.substr(head.find(length) + length.size())));
    if (is_broken_) return Error::NoAnswer("the connection broke");
    if (!head.starts_with("HTTP/1.1 200")) return Error::FromDoor(body);
    return body;
  }

  Result<std::string> Read(Duration patience) override {
    patience_ = patience;
    if (!std::exchange(is_upgraded_, true) && ReadHead().starts_with("HTTP/1.1 101")) {
      // A binary frame with a 16-bit length, and a mask of zeros.
      const auto size = request_.body.size();
      Write(std::string{'\x82', '\xfe', char(size >> 8), char(size), 0, 0, 0, 0} + request_.body);
    }
    const std::size_t kind = Number(1) & 15, size = Number(1);
    const std::string payload = Take(size < 126 ? size : Number(size == 126 ? 2 : 8));
    if (is_broken_) return Error::NoAnswer("the connection broke");
    if (kind != 2) return Error::FromDoor(payload);
    return payload;
  }

  void Cancel() override { shutdown(socket_, SHUT_RDWR); }

 private:
  void Write(const std::string& bytes) { send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL); }

  std::string Take(std::size_t size) {
    std::string bytes(size, 0);
    pollfd readable{socket_, POLLIN, 0};
    for (std::size_t got = 0; got < size && !is_broken_;) {
      const bool is_ready = poll(&readable, 1, patience_ / std::chrono::milliseconds(1)) > 0;
      const auto more = is_ready ? read(socket_, &bytes[got], size - got) : 0;
      is_broken_ = more <= 0;
      got += more;
    }
    return bytes;
  }

  std::size_t Number(int bytes) {
    std::size_t number = 0;
    for (const unsigned char byte : Take(bytes)) number = number << 8 | byte;
    return number;
  }

  std::string ReadHead() {
    std::string head;
    while (!is_broken_ && !head.ends_with("\r\n\r\n")) head += Take(1);
    return head;
  }

  const int socket_ = socket(AF_INET, SOCK_STREAM, 0);
  const Request request_;
  Duration patience_ = {};
  bool is_upgraded_ = false;
  bool is_broken_ = false;
};

class DoorTransport final : public haversack::Transport {
  Result<std::string> Call(const Request& request, Duration timeout) override {
    const std::string length = std::to_string(request.body.size());
    return Connection(request, "POST", "Content-Type: application/proto\r\nContent-Length: " + length + "\r\n")
        .Post(timeout);
  }

  std::unique_ptr<haversack::Stream> Open(const Request& request) override {
    return std::make_unique<Connection>(request, "GET",
                                        "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
                                        "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n");
  }
};

}  // namespace

std::unique_ptr<haversack::Transport> Connect() { return std::make_unique<DoorTransport>(); }
