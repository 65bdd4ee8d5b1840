// Opens a GGUF model: one file, or parts named STEM-00001-of-00003.gguf.
#ifndef DTYPEKIT_CHECKPOINT_GGUF_OPEN_HPP_
#define DTYPEKIT_CHECKPOINT_GGUF_OPEN_HPP_

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "checkpoint/model/model.hpp"

namespace dtypekit::checkpoint::gguf {

// Each part has these keys. The first also has those of the model.
inline constexpr std::string_view kPartNumberKey = "split.no";  // from 0
inline constexpr std::string_view kPartCountKey = "split.count";
inline constexpr std::string_view kTensorCountKey = "split.tensors.count";

// Whether the extension asks for the other kind of checkpoint.
bool IsSafetensorsName(const std::string& name);

// What follows STEM. `number` counts from 0.
std::string PartSuffix(std::uint64_t number, std::uint64_t count);
// STEM, if the name is that of a part.
std::optional<std::string> StemOfPart(const std::string& file_name);

// `path` is a whole file, any of the parts, or a folder with one such model and no safetensors.
// Nothing if it is none of those. Throws an Error if a part is missing, damaged or of another set.
std::optional<Model> Open(const std::filesystem::path& path);

}  // namespace dtypekit::checkpoint::gguf

#endif  // DTYPEKIT_CHECKPOINT_GGUF_OPEN_HPP_
