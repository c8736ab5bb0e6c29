// What the example's scenario does not reach. It runs the one case that is named.
#include <google/protobuf/util/json_util.h>

#include <atomic>
#include <cassert>
#include <iostream>

#include "connect.h"
#include "haversack/client.h"
#include "haversack/mirror.h"

namespace {

using namespace haversack;
using namespace std::chrono_literals;

// The real transport. It lets a case spoil each answer, which the service has by then acted on.
struct Spoiler : Transport {
  Result<std::string> Call(const Request& request, Duration timeout) override {
    sent.push_back(request);
    return spoil(real->Call(request, timeout));
  }
  std::unique_ptr<Stream> Open(const Request& request) override { return real->Open(request); }

  std::unique_ptr<Transport> real = Connect();
  std::function<Result<std::string>(Result<std::string>)> spoil = [](auto answer) { return answer; };
  std::vector<Request> sent;
};

struct Game {
  explicit Game(Duration timeout = 30s)
      : client(std::unique_ptr<Transport>(spoiler), {.token = Setting("HAVERSACK_TOKEN"), .timeout = timeout}) {}

  void Create(const std::string& owner) {
    v1::CreateInventoryRequest request;
    request.set_owner(owner);
    request.set_template_("player");
    assert(client.CreateInventory(request));
  }

  Result<v1::ApplyResponse> Apply(const v1::Transaction& transaction) {
    v1::ApplyRequest request;
    *request.mutable_transaction() = transaction;
    return client.Apply(request);
  }

  Spoiler* spoiler = new Spoiler;
  Client client;
};

v1::Transaction Wages(const std::string& owner) {
  v1::Transaction wages;
  wages.set_owner(owner);
  wages.add_operations()->mutable_add()->add_items()->set_definition("gold");
  return wages;
}

void ABatchRepeatsOnlyItsUnknownEntries() {
  Game game;
  game.Create("ada");
  game.spoiler->spoil = [&](Result<std::string> answer) -> Result<std::string> {
    v1::BatchApplyResponse response;
    assert(response.ParseFromString(*answer));
    if (response.results_size() == 3) response.mutable_results(2)->mutable_refusal()->set_reason(v1::REASON_OVERLOADED);
    return response.SerializeAsString();
  };
  const auto results = game.client.BatchApply({Wages("ada"), Wages("nobody"), Wages("ada")});
  assert(!results[0]->replayed() && results[1].error().reason == v1::REASON_OWNER_NOT_FOUND && results[2]->replayed());
  assert(results[0]->revision() + results[2]->revision() == 2 + 3 && game.spoiler->sent.size() == 3);
}

// The services forget a request after 4 seconds here.
void ARepeatByTheGameIsReplayedOrRefusedAsTooLate() {
  Game game(1s);
  game.Create("ada");
  v1::Transaction soon = Wages("ada"), late = Wages("ada");
  const auto pass = std::exchange(game.spoiler->spoil, [](auto) { return Error::NoAnswer("lost"); });
  late.set_request_id(game.Apply(late).error().request_id);
  const Error unknown = game.Apply(soon).error();
  assert(unknown.IsOutcomeUnknown());
  game.spoiler->spoil = pass;
  soon.set_request_id(unknown.request_id);
  assert(game.Apply(soon)->outcome().replayed());
  std::this_thread::sleep_for(4s);
  assert(game.Apply(late).error().reason == v1::REASON_REPEAT_TOO_LATE);
}

void ANewEntryRunsBesideARepeatThatIsTooLate() {
  Game game(1s);
  game.Create("ada");
  v1::Transaction late = Wages("ada");
  const auto pass = std::exchange(game.spoiler->spoil, [](auto) { return Error::NoAnswer("lost"); });
  late.set_request_id(game.Apply(late).error().request_id);
  game.spoiler->spoil = pass;
  std::this_thread::sleep_for(4s);
  const auto results = game.client.BatchApply({late, Wages("ada")});
  assert(results[0].error().reason == v1::REASON_REPEAT_TOO_LATE);
  assert(results[1] && results[1]->revision() == 3);
}

void ARepeatThatIsTurnedAwayStaysUnknown() {
  Game game;
  game.spoiler->spoil = [&](auto) {
    return game.spoiler->sent.size() == 1 ? Error::NoAnswer("lost") : Error{v1::REASON_UNAUTHENTICATED};
  };
  assert(game.Apply(Wages("ada")).error().IsOutcomeUnknown() && game.spoiler->sent.size() == 2);
}

void AMirrorFollowsOwnersAsTheyComeAndGo() {
  Game game;
  std::vector<std::string> heard;
  {
    Mirror mirror(game.client, {.on_change = [&](const std::string& owner, const View* view, const v1::Delta*) {
                    heard.push_back(owner + " " + (view ? std::to_string(view->Count("gold")) : "gone"));
                  }});
    assert(mirror.Follow("{ada}") && mirror.Follow("") && mirror.Follow("\xff") &&
           mirror.Follow(std::string(129, 'a')));
    assert(!mirror.Follow("ada"));
    game.Create("ada");
    game.Create("bo");
    assert(mirror.WaitFor("ada") && game.Apply(Wages("ada")) && !mirror.Follow("bo"));
    assert(mirror.WaitFor("bo") && mirror.WaitFor("ada", 2));
    mirror.Unfollow("ada");
    assert(game.Apply(Wages("ada")) && !mirror.Find("ada") && !mirror.WaitFor("ada"));
    v1::DeleteInventoryRequest request;
    request.set_owner("bo");
    assert(game.client.DeleteInventory(request));
    while (mirror.Find("bo")) std::this_thread::sleep_for(10ms);
  }
  std::sort(heard.begin(), heard.end());
  assert((heard == std::vector<std::string>{"ada 100", "ada 101", "bo 100", "bo gone"}));
}

// Its first two streams find the service away, and the rest are refused.
struct AwayAndThenRefusing : Transport {
  struct Failing : Stream {
    explicit Failing(Error with) : error(std::move(with)) {}
    Result<std::string> Read(Duration) override { return error; }
    void Cancel() override {}
    Error error;
  };

  Result<std::string> Call(const Request&, Duration) override { return Error::NoAnswer("away"); }
  std::unique_ptr<Stream> Open(const Request&) override {
    return std::make_unique<Failing>(++opened <= 2 ? Error::NoAnswer("away") : Error{v1::REASON_UNAUTHENTICATED});
  }

  std::atomic<int> opened = 0;
};

void AStreamThatIsRefusedInAnOutageIsAnnouncedToo() {
  auto* transport = new AwayAndThenRefusing;
  Client client{std::unique_ptr<Transport>(transport)};
  std::vector<v1::Reason> heard;
  {
    Mirror mirror(client, {.on_lost = [&](const Error& error) { heard.push_back(error.reason); }});
    assert(!mirror.Follow("ada"));
    while (transport->opened < 5) std::this_thread::sleep_for(10ms);
  }
  assert((heard == std::vector{v1::REASON_UNAVAILABLE, v1::REASON_UNAUTHENTICATED}));
}

void TheDoorsRefusalsAreRead() {
  const Error error = Error::FromDoor(R"({"error": {"reason": "NO_ROOM", "operation": 0, "revision": "7"}})");
  assert(error.reason == v1::REASON_NO_ROOM && error.operation == 0 && error.revision == 7);
  assert(Error::FromDoor("<h1>Bad gateway</h1>").IsWorthRepeating());
  assert(Error::FromDoor(R"({"code": "permission_denied"})").IsWorthRepeating());
  assert(Error::FromDoor(R"({"code": "unavailable", "reason": "NEWER"})").IsWorthRepeating());
  assert(!Error::FromDoor(R"({"code": "failed_precondition", "reason": "NEWER"})").IsOutcomeUnknown());
}

// Takes a watch event on each line, and prints the copy after it.
void Deltas() {
  std::optional<View> view;
  for (std::string line; std::getline(std::cin, line);) {
    v1::WatchEvent event;
    assert(google::protobuf::util::JsonStringToMessage(line, &event).ok());
    if (event.has_snapshot()) view.emplace(event.snapshot());
    if (event.has_delta()) std::ignore = view->Apply(event.delta());
    std::string json;
    assert(google::protobuf::util::MessageToJsonString(view->ToSnapshot(), &json).ok());
    std::cout << json << "\n";
  }
}

}  // namespace

int main(int, char** arguments) {
  const std::map<std::string, void (*)()> cases = {
      {"batch", ABatchRepeatsOnlyItsUnknownEntries},
      {"deltas", Deltas},
      {"late", ARepeatByTheGameIsReplayedOrRefusedAsTooLate},
      {"late-in-batch", ANewEntryRunsBesideARepeatThatIsTooLate},
      {"lost", AStreamThatIsRefusedInAnOutageIsAnnouncedToo},
      {"mirror", AMirrorFollowsOwnersAsTheyComeAndGo},
      {"refusals", TheDoorsRefusalsAreRead},
      {"turned-away", ARepeatThatIsTurnedAwayStaysUnknown},
  };
  cases.at(arguments[1])();
}
