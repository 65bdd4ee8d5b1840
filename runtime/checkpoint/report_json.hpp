// The JSON of the reports on checkpoints. The library is slow to compile, so few files include
// this.
#ifndef DTYPEKIT_CHECKPOINT_REPORT_JSON_HPP_
#define DTYPEKIT_CHECKPOINT_REPORT_JSON_HPP_

#include <nlohmann/json.hpp>
#include <string>

#include "dtypekit/quantize.hpp"

namespace dtypekit::checkpoint {

using Json = nlohmann::ordered_json;

// A path may be invalid UTF-8. An `indent` of -1 gives one line.
inline std::string ReportText(const Json& json, int indent = 2) {
  return json.dump(indent, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

// Prints `head` and a last member "tensors". A document of all entries would take many times the
// memory of their text, so each is printed by itself, on one line.
class TensorList {
 public:
  explicit TensorList(const Json& head) : text_(ReportText(head)) {
    text_.replace(text_.rfind("\n}"), std::string::npos, ",\n  \"tensors\": [");
  }
  void Add(const Json& entry) {
    text_ += text_.back() == '[' ? "\n    " : ",\n    ";
    text_ += ReportText(entry, -1);
  }
  std::string Finish() { return std::move(text_ += "\n  ]\n}\n"); }

 private:
  std::string text_;
};

// An infinite ratio is written as null.
inline void SetError(const QuantizeReport& error, Json& json) {
  json["snr_db"] = error.SnrDb();
  json["rms_error"] = error.RmsError();
  json["max_error"] = error.max_error;
  json["num_clipped"] = error.num_clipped;
  json["num_zeroed"] = error.num_zeroed;
  json["num_nonfinite"] = error.num_nonfinite;
}

}  // namespace dtypekit::checkpoint

#endif  // DTYPEKIT_CHECKPOINT_REPORT_JSON_HPP_
