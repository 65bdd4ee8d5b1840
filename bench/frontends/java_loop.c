/* The native methods of Timer.java, which run the C loops on Java's memory. */
#include <jni.h>

#include "c_loop.h"

enum { MAX_OBJECTS = 3 };

/* Primitive arrays, direct buffers or nulls, and their addresses while they are held. */
struct memory {
  jobject objects[MAX_OBJECTS];
  void* addresses[MAX_OBJECTS];
  int is_array[MAX_OBJECTS];
};

static void hold(JNIEnv* env, struct memory* memory) {
  for (int i = 0; i < MAX_OBJECTS && memory->objects[i] != NULL; ++i) {
    memory->addresses[i] = (*env)->GetDirectBufferAddress(env, memory->objects[i]);
    memory->is_array[i] = memory->addresses[i] == NULL;
  }
  for (int i = 0; i < MAX_OBJECTS; ++i) {
    if (memory->is_array[i])
      memory->addresses[i] = (*env)->GetPrimitiveArrayCritical(env, memory->objects[i], NULL);
  }
}

static void release(JNIEnv* env, const struct memory* memory, dtk_status status) {
  for (int i = 0; i < MAX_OBJECTS; ++i) {
    if (memory->is_array[i])
      (*env)->ReleasePrimitiveArrayCritical(env, memory->objects[i], memory->addresses[i], 0);
  }
  if (status != DTK_SUCCESS) (*env)->FatalError(env, dtk_last_error());
}

/* NOLINTBEGIN(readability-identifier-naming): JNI fixes the names. */
JNIEXPORT void JNICALL Java_Timer_castInC(JNIEnv* env, jclass timer, jobject src, jint from,
                                          jobject dst, jint to, jint count, jint repeats) {
  (void)timer;
  struct memory memory = {.objects = {src, dst}};
  hold(env, &memory);
  void** const at = memory.addresses;
  release(env, &memory, cast_repeatedly(at[0], from, at[1], to, count, repeats));
}

JNIEXPORT void JNICALL Java_Timer_quantizeInC(JNIEnv* env, jclass timer, jfloatArray values,
                                              jbyteArray data, jbyteArray scales, jstring format,
                                              jboolean back, jint repeats) {
  (void)timer;
  const jsize count = (*env)->GetArrayLength(env, values);
  const char* name = (*env)->GetStringUTFChars(env, format, NULL);
  struct memory memory = {.objects = {values, data, scales}};
  hold(env, &memory);
  void** const at = memory.addresses;
  release(env, &memory, quantize_repeatedly(at[0], at[1], at[2], name, count, back, repeats));
  (*env)->ReleaseStringUTFChars(env, format, name);
}
/* NOLINTEND(readability-identifier-naming) */
