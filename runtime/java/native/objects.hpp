// Converts between the Java objects of quantization and the library's structs. Fields are found by
// name. One of a primitive type is quick to read, and any other takes a call into the JVM.
#ifndef DTYPEKIT_JAVA_NATIVE_OBJECTS_HPP_
#define DTYPEKIT_JAVA_NATIVE_OBJECTS_HPP_

#include <jni.h>

#include "dtypekit/quantize.hpp"
#include "java/native/memory.hpp"

namespace dtypekit::java {

// Must come before all that follows. Leaves an exception if a class lacks a field.
void FindFields(JNIEnv* env);

// A tensor and the places of its buffers. Java keeps its bytes between calls, without the bases.
struct Prepared {
  struct Buffer {
    int slot;
    Region region;
  };

  QuantizedTensor tensor;
  int num_buffers = 0;
  Buffer buffers[kMaxStoredTensors] = {};
};

// Each jobject is named after its Java class.
QuantizedTensor ReadDescription(JNIEnv* env, jobject description);
Prepared ReadPrepared(JNIEnv* env, jobject tensor, jbyteArray opaque, jobjectArray bases);
void WriteTensorScale(JNIEnv* env, jobject tensor, float scale);
QuantizeOptions ReadOptions(JNIEnv* env, jobject fields);
// A Region, or null.
jobject ImportanceOf(JNIEnv* env, jobject fields);
// As if all of it were written.
Region ReadRegion(JNIEnv* env, jobject region);

// Each gives null if it leaves an exception.
jbyteArray NewOpaque(JNIEnv* env, const Prepared& prepared);
jobject NewDescription(JNIEnv* env, const QuantizedTensor& tensor);
jobject NewSizes(JNIEnv* env, const QuantizedSizes& sizes);
jobject NewPart(JNIEnv* env, const QuantizedPart& part);
jobject NewReport(JNIEnv* env, const QuantizeReport& report);

// False for a failure, which leaves the exception that Native.check throws.
bool Check(JNIEnv* env, Status status);

}  // namespace dtypekit::java

#endif  // DTYPEKIT_JAVA_NATIVE_OBJECTS_HPP_
