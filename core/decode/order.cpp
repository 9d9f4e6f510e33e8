#include "core/decode/decoders.h"

namespace cuaudit::decode {
namespace {

void order(Request& request, Ordering ordering, Pointer stream, Pointer event = nullptr) {
  request.call.operation = Order{ordering, handle_of(event)};
  request.set_stream(stream);
}

}  // namespace

void host_function(Request& request, Pointer stream) { order(request, Ordering::host_function, stream); }

void begin_capture(Request& request, Pointer stream) { order(request, Ordering::begin_capture, stream); }

void end_capture(Request& request, Pointer stream, const Pointer* graph) {
  order(request, Ordering::end_capture, stream);
  request.captured_graph = graph;
}

void stream_create(Request& request, const Pointer* result) { flagged_stream_create(request, result, 0); }

void flagged_stream_create(Request& request, const Pointer* result, unsigned flags) {
  const bool blocking = (flags & cudaStreamNonBlocking) == 0;
  order(request, blocking ? Ordering::create_blocking_stream : Ordering::create_non_blocking_stream,
        request.result(result));
}

void stream_destroy(Request& request, Pointer stream) { order(request, Ordering::destroy_stream, stream); }

void wait_for_device(Request& request) { order(request, Ordering::wait_for_context, nullptr); }

void wait_for_context(Request& request, Pointer context) {
  wait_for_device(request);
  if (context != nullptr) request.call.context = handle_of(context);
}

void wait_for_stream(Request& request, Pointer stream) { order(request, Ordering::wait_for_stream, stream); }

void wait_for_event(Request& request, Pointer event) { order(request, Ordering::wait_for_event, nullptr, event); }

void elapsed_time(Request& request, Pointer /*result*/, Pointer /*start*/, Pointer end) {
  wait_for_event(request, end);
}

void green_stream_create(Request& request, const Pointer* result) {
  flagged_stream_create(request, result, cudaStreamNonBlocking);
}

void context_create(Request& request, const Pointer* result) {
  order(request, Ordering::create_context, nullptr, request.result(result));
}

void green_context(Request& request, const Pointer* result) {
  order(request, Ordering::create_green_context, nullptr, request.result(result));
}

void event_create(Request& request, const Pointer* result) { flagged_event_create(request, result, 0); }

void flagged_event_create(Request& request, const Pointer* result, unsigned flags) {
  const bool shared = (flags & cudaEventInterprocess) != 0;
  order(request, shared ? Ordering::record_event_unseen : Ordering::create_event, nullptr, request.result(result));
}

void event_import(Request& request, const Pointer* result) {
  flagged_event_create(request, result, cudaEventInterprocess);
}

void context_records_event(Request& request, Pointer /*context*/, Pointer event) {
  order(request, Ordering::record_event_unseen, nullptr, event);
}

void context_waits_for_event(Request& request, Pointer /*context*/, Pointer event) {
  order(request, Ordering::context_waits_for_event, nullptr, event);
}

void event_record(Request& request, Pointer event, Pointer stream) {
  order(request, Ordering::record_event, stream, event);
}

void event_destroy(Request& request, Pointer event) { order(request, Ordering::destroy_event, nullptr, event); }

void stream_wait_event(Request& request, Pointer stream, Pointer event) {
  order(request, Ordering::stream_waits_for_event, stream, event);
}

void stream_signal(Request& request, Pointer stream) { order(request, Ordering::signal, stream); }

void semaphore_signal(Request& request, Pointer /*semaphores*/, Pointer /*values*/, unsigned /*count*/,
                      Pointer stream) {
  stream_signal(request, stream);
}

void enable_peer(Request& request) { request.call.operation = EnablePeer{}; }

void take_last_error(Request& request) { request.call.operation = ReadLastError{true}; }

void peek_last_error(Request& request) { request.call.operation = ReadLastError{false}; }

}  // namespace cuaudit::decode
