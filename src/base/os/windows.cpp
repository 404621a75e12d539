#ifdef _WIN32
#include <fcntl.h>
#include <io.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "base/error.hpp"
#include "base/os/os.hpp"

// Last, since its macros have everyday names.
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
// This needs the one above.
#include <sddl.h>

namespace odx::os {
namespace {

struct HandleCloser {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, HandleCloser>;

struct LocalFreer {
  void operator()(void* memory) const { LocalFree(memory); }
};
// Who owns a file and who may use it: a security descriptor.
using Access = std::unique_ptr<void, LocalFreer>;

std::string utf8_of(std::wstring_view text) {
  std::string bytes(3 * text.size(), '\0');
  bytes.resize(WideCharToMultiByte(CP_UTF8, 0, text.data(), static_cast<int>(text.size()),
                                   bytes.data(), static_cast<int>(bytes.size()), nullptr, nullptr));
  return bytes;
}

// The text of a function that fills a buffer or, given none, says how long it must be. Empty on
// failure.
template <class Fill>
std::wstring filled_by(const Fill& fill) {
  std::wstring text(fill(nullptr, 0), L'\0');
  const DWORD size = fill(text.data(), static_cast<DWORD>(text.size()));
  text.resize(size < text.size() ? size : 0);
  return text;
}

// Absolute, and with the prefix that lifts the limit of 260 characters.
std::wstring wide_path(const std::string& path) {
  std::wstring wide(path.size() + 1, L'\0');
  if (MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path.c_str(), -1, wide.data(),
                          static_cast<int>(wide.size())) == 0) {
    fail(Fault::io, "cannot use a file's name that is not UTF-8");
  }
  const std::wstring full = filled_by(
      [&](wchar_t* to, DWORD size) { return GetFullPathNameW(wide.c_str(), size, to, nullptr); });
  const auto begins_with = [&](const wchar_t* start) { return full.rfind(start, 0) == 0; };
  if (full.empty() || begins_with(LR"(\\?\)") || begins_with(LR"(\\.\)")) return full;
  return begins_with(LR"(\\)") ? LR"(\\?\UNC)" + full.substr(1) : LR"(\\?\)" + full;
}

// A file that is open cannot be replaced, and virus scanners and indexers open every new one for a
// moment. So `attempt` is repeated for about two seconds while it fails in that way.
template <class Attempt>
bool patiently(const Attempt& attempt) {
  for (DWORD milliseconds = 1; !attempt(); milliseconds *= 2) {
    const DWORD cause = GetLastError();
    if (milliseconds > 1024 || (cause != ERROR_SHARING_VIOLATION && cause != ERROR_ACCESS_DENIED))
      return false;
    Sleep(milliseconds);
  }
  return true;
}

Handle held(HANDLE handle) { return Handle(handle == INVALID_HANDLE_VALUE ? nullptr : handle); }

Handle open_existing(const std::wstring& path, DWORD rights, DWORD flags = 0) {
  constexpr DWORD shared = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
  return held(CreateFileW(path.c_str(), rights, shared, nullptr, OPEN_EXISTING, flags, nullptr));
}

bool is_regular(const Handle& file, BY_HANDLE_FILE_INFORMATION& facts) {
  return GetFileType(file.get()) == FILE_TYPE_DISK &&
         GetFileInformationByHandle(file.get(), &facts) != 0 &&
         (facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) == 0;
}

// All rights for the user, and none inherited from the folder. Null on failure.
Access access_for_the_user_alone() {
  HANDLE token = nullptr;
  // A thread of a server may be acting for a client.
  if (OpenThreadToken(GetCurrentThread(), TOKEN_QUERY, TRUE, &token) == 0 &&
      OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token) == 0) {
    return nullptr;
  }
  const Handle held_token(token);
  struct {
    TOKEN_USER header;
    std::array<char, SECURITY_MAX_SID_SIZE> room;
  } user{};
  DWORD size = 0;
  wchar_t* name = nullptr;
  if (GetTokenInformation(token, TokenUser, &user, sizeof user, &size) == 0 ||
      ConvertSidToStringSidW(user.header.User.Sid, &name) == 0) {
    return nullptr;
  }
  const std::unique_ptr<wchar_t, LocalFreer> held_name(name);
  const std::wstring rule = L"D:P(A;;FA;;;" + std::wstring(name) + L")";
  void* access = nullptr;
  ConvertStringSecurityDescriptorToSecurityDescriptorW(rule.c_str(), SDDL_REVISION_1, &access,
                                                       nullptr);
  return Access(access);
}

// Null on failure.
Access access_of(const Handle& file, SECURITY_INFORMATION parts) {
  DWORD size = 0;
  GetKernelObjectSecurity(file.get(), parts, nullptr, 0, &size);
  if (GetLastError() != ERROR_INSUFFICIENT_BUFFER) return nullptr;
  Access access(LocalAlloc(LMEM_FIXED, size));
  if (!access) throw std::bad_alloc();
  if (GetKernelObjectSecurity(file.get(), parts, access.get(), size, &size) == 0) access.reset();
  return access;
}

// The draft is made with the access that the file will have. To change that later takes a right
// which the users of a network share often lack.
class WindowsDraft final : public Draft {
 public:
  explicit WindowsDraft(std::string path) : name_(std::move(path)), path_(wide_path(name_)) {
    const Handle found = open_existing(path_, FILE_READ_ATTRIBUTES, FILE_FLAG_BACKUP_SEMANTICS);
    if (found) {
      create_like(found);
    } else {
      require(GetLastError() == ERROR_FILE_NOT_FOUND && create(access_for_the_user_alone(), 0));
    }
  }

  ~WindowsDraft() override {
    file_.reset();
    if (!draft_.empty()) patiently([&] { return DeleteFileW(draft_.c_str()) != 0; });
  }

  void write(const char* bytes, size_t size) override {
    constexpr size_t most = size_t{1} << 24U;
    for (DWORD written = 0; size > 0; bytes += written, size -= written) {
      const auto part = static_cast<DWORD>(std::min(size, most));
      require(WriteFile(file_.get(), bytes, part, &written, nullptr) != 0);
    }
  }

  void commit() override {
    require(FlushFileBuffers(file_.get()) != 0);
    file_.reset();
    constexpr DWORD manner = MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH;
    if (patiently([&] { return MoveFileExW(draft_.c_str(), path_.c_str(), manner) != 0; }))
      return draft_.clear();
    // The right to replace it was proved at the start, so this is what a refusal means now.
    if (GetLastError() == ERROR_ACCESS_DENIED && is_old_) SetLastError(ERROR_SHARING_VIOLATION);
    require(false);
  }

 private:
  void require(bool succeeded) const { require_io(succeeded, "write", name_); }

  void create_like(const Handle& found) {
    BY_HANDLE_FILE_INFORMATION facts{};
    if (!is_regular(found, facts))
      fail(Fault::io, "cannot write ", in_quotes(name_), ": not a file");
    is_old_ = true;
    SetLastError(ERROR_ACCESS_DENIED);
    require((facts.dwFileAttributes & FILE_ATTRIBUTE_READONLY) == 0);
    // Where links lead. Some drivers cannot say, and have no links.
    std::wstring target = filled_by([&](wchar_t* to, DWORD size) {
      return GetFinalPathNameByHandleW(found.get(), to, size, 0);
    });
    if (!target.empty()) path_ = std::move(target);

    Handle old;
    require(patiently([&] {
      old = open_existing(path_, GENERIC_WRITE | READ_CONTROL | DELETE);
      return old != nullptr;
    }));
    const DWORD attributes =
        facts.dwFileAttributes &
        (FILE_ATTRIBUTE_ENCRYPTED | FILE_ATTRIBUTE_HIDDEN | FILE_ATTRIBUTE_NOT_CONTENT_INDEXED);
    constexpr SECURITY_INFORMATION owners = OWNER_SECURITY_INFORMATION | GROUP_SECURITY_INFORMATION;
    // Few users may name another as the owner. It is the ACL that says who may read the file.
    if (create(access_of(old, DACL_SECURITY_INFORMATION | owners), attributes)) return;
    if (create(access_of(old, DACL_SECURITY_INFORMATION), attributes)) return;
    const bool disk_keeps_no_acl =
        GetLastError() == ERROR_NOT_SUPPORTED || GetLastError() == ERROR_INVALID_FUNCTION;
    require(disk_keeps_no_acl && create(access_for_the_user_alone(), attributes));
  }

  bool create(const Access& access, DWORD attributes) {
    if (!access) return false;
    static std::atomic<unsigned> drafts{0};
    SECURITY_ATTRIBUTES security{sizeof security, access.get(), FALSE};
    const std::wstring stem = path_.substr(0, path_.rfind(L'\\') + 1) + L"odx-draft-" +
                              std::to_wstring(GetCurrentProcessId()) + L"-";
    do {
      draft_ = stem + std::to_wstring(drafts++);
      file_ = held(CreateFileW(draft_.c_str(), GENERIC_WRITE, 0, &security, CREATE_NEW, attributes,
                               nullptr));
    } while (!file_ && GetLastError() == ERROR_FILE_EXISTS);
    return file_ != nullptr;
  }

  std::string name_;  // as the caller gave it
  std::wstring path_;
  std::wstring draft_;  // empty if it is not to be deleted
  Handle file_;
  bool is_old_ = false;
};

}  // namespace

std::optional<std::tm> local_time(std::time_t time) {
  std::tm local{};
  return localtime_s(&local, &time) != 0 ? std::nullopt : std::optional(local);
}

void require_io(bool succeeded, const char* action, const std::string& path) {
  if (succeeded) return;
  const DWORD code = GetLastError();
  // std::system_category would word it in the local code page.
  std::array<wchar_t, 512> words{};
  const DWORD size = FormatMessageW(
      FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK,
      nullptr, code, 0, words.data(), words.size(), nullptr);
  std::string cause = utf8_of({words.data(), size});
  cause.erase(cause.find_last_not_of(". ") + 1);
  fail(Fault::io, "cannot ", action, " ", in_quotes(path), ": ", cause, " (Windows error ",
       size_t{code}, ")");
}

bool is_regular_file(const std::string& path) {
  const Handle file = open_existing(wide_path(path), FILE_READ_ATTRIBUTES);
  BY_HANDLE_FILE_INFORMATION facts{};
  return file && is_regular(file, facts);
}

// Not by _wfopen, which cannot open a file that a save is about to replace.
File open_to_read(const std::string& path) {
  Handle handle = open_existing(wide_path(path), GENERIC_READ);
  if (!handle) return nullptr;
  const int descriptor =
      _open_osfhandle(reinterpret_cast<intptr_t>(handle.get()), _O_RDONLY | _O_BINARY);
  if (descriptor >= 0) static_cast<void>(handle.release());
  File file(descriptor >= 0 ? _fdopen(descriptor, "rb") : nullptr);
  if (file) return file;
  if (descriptor >= 0) _close(descriptor);
  SetLastError(ERROR_TOO_MANY_OPEN_FILES);
  return nullptr;
}

size_t size_of(std::FILE* file) { return std::max<int64_t>(0, _filelengthi64(_fileno(file))); }

std::unique_ptr<Draft> draft_of(const std::string& path) {
  return std::make_unique<WindowsDraft>(path);
}

}  // namespace odx::os
#endif
