// What decoders make of an API's arguments.
#include "core/decode/decoders.h"

#include <gmock/gmock.h>

namespace cuaudit::decode {
namespace {

void* at(std::uint64_t address) { return as_pointer(Address{address}); }

class Decode : public testing::Test {
 protected:
  template <class Kind>
  const Kind& decoded() {
    return std::get<Kind>(request_.call.operation);
  }

  Request request_{.succeeded = true};
};

TEST_F(Decode, AnAllocationHasItsResultOnlyIfItSucceeded) {
  const Pointer result = at(0x7000);
  const Size pitch = 512;
  pitched_alloc(request_, &result, &pitch, 200, 4);
  EXPECT_EQ(decoded<Allocate>().range, (Range{Address{0x7000}, 2048}));
  EXPECT_EQ(decoded<Allocate>().row_bytes, 200U);
  request_.succeeded = false;
  device_alloc(request_, &result, 64);
  EXPECT_EQ(decoded<Allocate>().range, (Range{Address{}, 64}));
  EXPECT_EQ(decoded<Allocate>().result, address_of(&result));
}

TEST_F(Decode, ACopysKindDeclaresItsEnds) {
  for (const auto& [kind, to, from] : {std::tuple{cudaMemcpyHostToDevice, DeclaredKind::device, DeclaredKind::host},
                                       {cudaMemcpyDeviceToHost, DeclaredKind::host, DeclaredKind::device},
                                       {cudaMemcpyDefault, DeclaredKind::any, DeclaredKind::any}}) {
    copy(request_, at(0x7000), at(0x5000), 64, kind);
    EXPECT_EQ(decoded<Copy>().to.declared, to);
    EXPECT_EQ(decoded<Copy>().from.declared, from);
  }
}

TEST_F(Decode, APitchedCopySpansItsPaddingButForTheLastRows) {
  copy_2d(request_, at(0x7000), 512, at(0x5000), 200, 200, 4, cudaMemcpyHostToDevice);
  const Copy& it = decoded<Copy>();
  EXPECT_EQ(it.shape.bytes(), 800U);
  EXPECT_EQ(it.to.span(it.shape).size, 3 * 512U + 200U);
}

TEST_F(Decode, AVolumeStartsAtItsPosition) {
  const cudaMemcpy3DParms volume{.srcPtr = {at(0x5000), 64, 64, 8},
                                 .dstPos = {4, 1, 2},
                                 .dstPtr = {at(0x70000), 512, 64, 8},
                                 .extent = {32, 2, 3},
                                 .kind = cudaMemcpyHostToDevice};
  copy_3d(request_, &volume);
  EXPECT_EQ(decoded<Copy>().to.address, Address{0x70000 + 4 + 512 + 2 * 8 * 512});
  EXPECT_EQ(decoded<Copy>().shape.bytes(), 192U);
}

TEST_F(Decode, ADescriptionThatCannotBeReadIsLeftAlone) {
  copy_3d(request_, nullptr);
  copy_3d(request_, static_cast<const cudaMemcpy3DParms*>(at(16)));
  EXPECT_TRUE(is_any<Other>(request_.call.operation));
}

TEST_F(Decode, AFillOfElementsCountsItsBytes) {
  fill_with<std::uint32_t>(request_, at(0x7000), 7, 10);
  EXPECT_EQ(decoded<Fill>().shape.bytes(), 40U);
  EXPECT_EQ(decoded<Fill>().unit, 4U);
}

TEST_F(Decode, StreamZeroIsTheThreadsOwnInAPerThreadVariant) {
  wait_for_stream(request_, nullptr);
  EXPECT_EQ(request_.call.stream, legacy_stream);
  request_.per_thread = true;
  queued<copy>(request_, at(0x7000), at(0x5000), 64, cudaMemcpyDefault, nullptr);
  EXPECT_EQ(request_.call.stream, per_thread_stream);
}

TEST_F(Decode, AnOldLaunchTakesTheConfigurationBeforeIt) {
  configure_launch(request_, {4}, {128}, 16, at(0x40));
  launch_configured(request_);
  EXPECT_EQ(decoded<Launch>().block.x, 128U);
  EXPECT_EQ(decoded<Launch>().shared, 16U);
  EXPECT_EQ(request_.call.stream, Handle{0x40});
}

}  // namespace
}  // namespace cuaudit::decode
