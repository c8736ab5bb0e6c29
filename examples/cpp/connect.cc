#include "connect.h"

#include <fstream>
#include <iostream>

#include "haversack/grpc_transport.h"

std::unique_ptr<haversack::Transport> Connect() {
  haversack::GrpcOptions options;
  options.inventory_address = Setting("HAVERSACK_INVENTORY_ADDRESS", options.inventory_address);
  options.loot_address = Setting("HAVERSACK_LOOT_ADDRESS", options.loot_address);
  const std::string path = Setting("HAVERSACK_CA_FILE");
  if (std::ifstream file(path); !path.empty() && !std::getline(file, options.authority, '\0')) {
    std::cerr << "error: cannot read " << path << "\n";
    std::exit(1);
  }
  return haversack::MakeGrpcTransport(options);
}
