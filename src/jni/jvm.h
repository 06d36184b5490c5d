#pragma once

#include <jni.h>

#include <string>
#include <string_view>

namespace lakedex::jni {

// Both directions speak in messages with the encodings of common/bytes.h. A question starts with its name. An answer
// starts with 0, or with an ErrorKind plus one and then the error's message.
class Jvm {
 public:
  // `host` is a lakedex.spark.core.Answerer.
  Jvm(JNIEnv* env, jobject host);
  Jvm(const Jvm&) = delete;
  Jvm& operator=(const Jvm&) = delete;
  ~Jvm();

  // From any thread. Fails with the host's error.
  std::string Ask(std::string_view name, std::string_view arguments = {}) const;

 private:
  JNIEnv* Attached() const;

  JavaVM* vm_ = nullptr;
  jobject host_;
  jmethodID answer_;
};

std::string BytesOf(JNIEnv* env, jbyteArray array);
// Null, with an exception pending, if the JVM has no room for it.
jbyteArray ArrayOf(JNIEnv* env, std::string_view bytes);

}  // namespace lakedex::jni
