// Gives requests their ids, and sends each again while its outcome is unknown, so that it takes effect once at most.
#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <vector>

#include "haversack/transport.h"

namespace haversack {

struct Options {
  std::string token = {};
  // How long a call is repeated, and how long a mirror is waited for.
  Duration timeout = std::chrono::seconds(30);
  Duration attempt_timeout = std::chrono::seconds(5);
};

// Its calls block, and any thread may make them.
class Caller {
 public:
  explicit Caller(std::unique_ptr<Transport> transport, Options options = {})
      : transport_(std::move(transport)), options_(std::move(options)) {}

  const Options& options() const { return options_; }

  // Starts a call that answers with a stream, such as ReadFeed. It is not repeated.
  std::unique_ptr<Stream> Open(const std::string& path, const google::protobuf::Message& request);

 protected:
  template <class Response>
  Result<Response> Call(const char* path, google::protobuf::Message& request) {
    Response response;
    const Errors errors = Repeat({&request}, [&](const Indexes&, const Attempt& attempt) {
      return Errors{Send(path, request, attempt, response)};
    });
    if (errors[0]) return *errors[0];
    return response;
  }

  // Repeats only the entries whose outcome is unknown. `list` and `answer` are the accessors of a batch's messages.
  template <class Answer, class BatchRequest, class BatchResponse, class Entry>
  std::vector<Result<Answer>> CallBatch(const char* path, std::vector<Entry>& entries, auto list, auto answer) {
    std::vector<Answer> answers(entries.size());
    std::vector<google::protobuf::Message*> requests;
    for (Entry& entry : entries) requests.push_back(&entry);
    const Errors errors = Repeat(requests, [&](const Indexes& open, const Attempt& attempt) {
      BatchRequest request;
      BatchResponse response;
      for (const auto index : open) *list(request) = entries[index];
      Errors failed(open.size(), Send(path, request, attempt, response).value_or(Error::NoAnswer("it had no result")));
      for (int at = 0; at < response.results_size() && std::cmp_less(at, open.size()); ++at) {
        const auto& result = response.results(at);
        answers[open[at]] = answer(result);
        failed[at] = result.has_refusal() ? std::optional(Error::From(result.refusal())) : std::nullopt;
      }
      return failed;
    });
    std::vector<Result<Answer>> results;
    for (std::size_t index = 0; index < entries.size(); ++index) {
      results.push_back(errors[index] ? Result<Answer>(*errors[index]) : Result<Answer>(std::move(answers[index])));
    }
    return results;
  }

 private:
  using Errors = std::vector<std::optional<Error>>;
  using Indexes = std::vector<std::size_t>;
  using Time = std::chrono::steady_clock::time_point;

  struct Attempt {
    std::optional<Time> first_sent;  // Of a repeat.
    Duration timeout;
  };

  Errors Repeat(const std::vector<google::protobuf::Message*>& requests,
                const std::function<Errors(const Indexes&, const Attempt&)>& send);
  std::optional<Error> Send(const char* path, const google::protobuf::Message& request, const Attempt& attempt,
                            google::protobuf::Message& response);
  Request Encode(const std::string& path, const google::protobuf::Message& request) const;

  const std::unique_ptr<Transport> transport_;
  const Options options_;

  std::mutex mutex_;
  // When each request whose outcome stayed unknown was first sent. The game may yet repeat it.
  std::map<std::string, Time> first_sends_;
  std::deque<std::string> oldest_first_;
};

}  // namespace haversack
