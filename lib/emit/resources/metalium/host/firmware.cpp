// Metalium 0.59 compiles its firmware whenever a device is opened, which is half the time of a
// short run. If TILELOOM_FIRMWARE names a folder, and TT_METAL_CACHE a new one, the firmware is
// kept in the first and copied from there the next time. This definition takes the place of
// Metalium's own.
#include "release.hpp"

#if !TILELOOM_CURRENT_METALIUM
#include <cstdlib>
#include <dlfcn.h>
#include <filesystem>
#include <string>
#include <unistd.h>

// tt::tt_metal::jit_build_set, whose types are private. Only firmware is built without settings.
#define BUILD_SET                                                                                  \
  "_ZN2tt8tt_metal13jit_build_setERKSt6vectorISt10shared_ptrINS0_13JitBuildStateEESaIS4_EEPKNS0_"  \
  "16JitBuildSettingsE"
void build_set(const void *builds, const void *settings) __asm__(BUILD_SET);

void build_set(const void *builds, const void *settings) {
  namespace fs = std::filesystem;
  const auto whole = fs::copy_options::recursive | fs::copy_options::overwrite_existing;
  const char *kept = std::getenv("TILELOOM_FIRMWARE"), *cache = std::getenv("TT_METAL_CACHE");
  bool is_kept = kept && *kept && cache && !settings;
  if (is_kept && fs::exists(kept))
    return fs::copy(kept, cache, whole);
  reinterpret_cast<decltype(&build_set)>(dlsym(RTLD_NEXT, BUILD_SET))(builds, settings);
  if (!is_kept)
    return;
  // Another run may get there first, and it does not matter which.
  std::string draft = std::string(kept) + "." + std::to_string(getpid());
  std::error_code failed;
  fs::copy(cache, draft, whole, failed);
  if (!failed)
    fs::rename(draft, kept, failed);
  fs::remove_all(draft, failed);
}
#endif
