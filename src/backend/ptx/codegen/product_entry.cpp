// Each of a block's four warps sums a quarter of its square of the result. Tiles of both factors pass through two
// stages of shared memory, so that the next is on its way while the tensor cores work on the last.

#include "backend/ptx/codegen/product_entry.h"

#include <fmt/core.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/Support/NVPTXAddrSpace.h>

#include "backend/ptx/codegen/body.h"
#include "support/rounding.h"

namespace rewarp::nvptx {
namespace {

using llvm::Value;
using Effect = Unit::Effect;
using Values = std::vector<Value*>;

constexpr int64_t kTile = Product::kTile;
constexpr int64_t kChunk = kWidestAccess;
/// The bytes of a line that one `mma` takes, and that one tile holds.
constexpr int64_t kStepBytes = 32;
constexpr int64_t kTileBytes = 64;
/// A line is padded by a chunk, so that the eight that `ldmatrix` reads together are in different banks.
constexpr int64_t kStageBytes = kTile * (kTileBytes + kChunk);
/// An `mma` gives 16 rows of 8 columns, four sums to a lane.
constexpr int kRowPieces = 2;
constexpr int kColumnPieces = 4;

/// Index arithmetic in 64 bits.
struct Index {
  llvm::IRBuilder<>* b;
  Value* value;

  Index with(llvm::Instruction::BinaryOps operation, Value* other) const {
    return {b, b->CreateBinOp(operation, value, other)};
  }
  Index operator+(Index other) const { return with(llvm::Instruction::Add, other.value); }
  Index operator+(int64_t other) const { return with(llvm::Instruction::Add, b->getInt64(other)); }
  Index operator*(int64_t other) const { return with(llvm::Instruction::Mul, b->getInt64(other)); }
  Index operator/(int64_t other) const { return with(llvm::Instruction::UDiv, b->getInt64(other)); }
  Index operator%(int64_t other) const { return with(llvm::Instruction::URem, b->getInt64(other)); }
  Value* operator<(int64_t other) const { return b->CreateICmpSLT(value, b->getInt64(other)); }
};

class ProductWriter {
 public:
  ProductWriter(Unit& unit, llvm::ArrayRef<Value*> arguments, const Product& product)
      : unit_(unit),
        b_(unit.b),
        arguments_(arguments),
        product_(product),
        size_(sizeOf(product.element)),
        thread_(special(llvm::Intrinsic::nvvm_read_ptx_sreg_tid_x)),
        block_(special(llvm::Intrinsic::nvvm_read_ptx_sreg_ctaid_x)),
        batch_(block_ / (Product::tilesOf(product.left) * Product::tilesOf(product.right))),
        left_(makeSide(product.left, block_ / Product::tilesOf(product.right), thread_ / 64)),
        right_(makeSide(product.right, block_, thread_ / 32 % 2)) {}

  void emit(ir::Kernel epilogue) {
    const Values sums = sumTiles();
    const llvm::DebugLoc location = b_.getCurrentDebugLocation();
    const Selection selection = select(unit_.program, epilogue, {unit_.target.architecture});
    for (int i = 0; i < std::ssize(sums); ++i) {
      const int piece = i / 4;
      const Index row = left_.first + left_.own + thread_ % 32 / 4 + (piece / kColumnPieces * 16 + i / 2 % 2 * 8);
      const Index column = right_.first + right_.own + thread_ % 4 * 2 + (piece % kColumnPieces * 8 + i % 2);
      when(b_.CreateAnd(isWithin(row, product_.left.extent, kTile), isWithin(column, product_.right.extent, kTile)),
           [&] {
             // The runtime's further parameters are the kernel's alone.
             Values arguments(arguments_.begin(), arguments_.begin() + epilogue.parameters.size() - 4);
             llvm::append_values(arguments, row.value, column.value, batch_.value, sums[i]);
             Body(unit_, epilogue, selection).emit(arguments);
             b_.SetCurrentDebugLocation(location);
           });
    }
  }

 private:
  /// A factor, as this block and this warp see it.
  struct Side {
    const Product::Factor& factor;
    bool isTransposed;
    Value* matrix;
    Value* stages;
    Index first;  ///< The block's first row or column.
    Index own;    ///< The warp's, from there.

    int64_t lineBytes() const { return isTransposed ? 2 * kTile : kTileBytes; }
    int64_t pitch() const { return lineBytes() + kChunk; }
  };

  Index constant(int64_t number) const { return {&b_, b_.getInt64(number)}; }
  Index special(llvm::Intrinsic::ID id) const {
    return {&b_, b_.CreateZExt(b_.CreateIntrinsic(id, {}), b_.getInt64Ty())};
  }
  int64_t tileDepth() const { return kTileBytes / size_; }

  Value* isWithin(Index index, int64_t extent, int64_t tile) const {
    return extent % tile == 0 ? b_.getTrue() : index < extent;
  }

  Side makeSide(const Product::Factor& factor, Index tile, Index half) const {
    Index element = constant(factor.offset), rest = batch_;
    for (const auto& [extent, stride] : llvm::zip(product_.batch, factor.batchStrides)) {
      element = element + rest % extent * stride;
      rest = rest / extent;
    }
    Value* tensor =
        b_.CreateAddrSpaceCast(arguments_[factor.parameter], b_.getPtrTy(llvm::NVPTXAS::ADDRESS_SPACE_GLOBAL));
    Value* stages = unit_.addShared("tiles", 2 * kStageBytes, kChunk);
    return {factor,
            product_.isTransposed(factor),
            b_.CreatePtrAdd(tensor, (element * size_).value),
            b_.CreateAddrSpaceCast(stages, b_.getPtrTy(llvm::NVPTXAS::ADDRESS_SPACE_SHARED)),
            tile % Product::tilesOf(factor) * kTile,
            half * (kTile / 2)};
  }

  void when(Value* condition, llvm::function_ref<void()> fill) const {
    llvm::BasicBlock* then = unit_.newBlock();
    llvm::BasicBlock* after = unit_.newBlock();
    b_.CreateCondBr(condition, then, after);
    b_.SetInsertPoint(then);
    fill();
    b_.CreateBr(after);
    b_.SetInsertPoint(after);
  }

  /// Zeros stand for what lies beyond the matrix, on both sides, so that it adds nothing.
  void fetch(const Side& side, Index tile) const {
    const Product::Factor& factor = side.factor;
    const bool isAsync = unit_.architecture.isAmpere();
    const bool isChunked = product_.isChunked(factor, unit_.target.multiples.at(factor.parameter), isAsync);
    const int64_t bytes = isChunked ? kChunk : size_;
    for (int64_t done = 0; done < kTile * kTileBytes; done += Product::kThreads * bytes) {
      const Index position = thread_ * bytes + done;
      const Index line = position / side.lineBytes(), within = position % side.lineBytes();
      const Index outer = side.first + (side.isTransposed ? within / size_ : line);
      const Index depth = tile * tileDepth() + (side.isTransposed ? line : within / size_);
      Value* from = b_.CreatePtrAdd(side.matrix, ((outer * factor.stride + depth * factor.depthStride) * size_).value);
      Value* to = b_.CreatePtrAdd(side.stages, (tile % 2 * kStageBytes + line * side.pitch() + within).value);
      Value* exists = b_.CreateAnd(isWithin(outer, factor.extent, kTile), isWithin(depth, product_.depth, tileDepth()));
      if (!isChunked || !isAsync) {
        copy(to, from, bytes, exists);
        continue;
      }
      const int64_t length = side.isTransposed ? factor.extent : product_.depth;
      const int64_t rest = length * size_ % kChunk;
      Value* isWhole = rest == 0 ? b_.getTrue() : (side.isTransposed ? outer : depth) < length - rest / size_;
      Value* count =
          b_.CreateSelect(exists, b_.CreateSelect(isWhole, b_.getInt32(kChunk), b_.getInt32(rest)), b_.getInt32(0));
      unit_.inlinePtx("cp.async.cg.shared.global [$0], [$1], 16, $2;", {}, {to, from, count}, Effect::Any);
    }
  }

  void copy(Value* to, Value* from, int64_t bytes, Value* exists) const {
    llvm::Type* type = b_.getIntNTy(8 * std::min<int64_t>(bytes, 4));
    if (bytes == kChunk) type = llvm::FixedVectorType::get(type, 4);
    llvm::BasicBlock* before = b_.GetInsertBlock();
    llvm::LoadInst* load = nullptr;
    when(exists, [&] { load = b_.CreateAlignedLoad(type, from, llvm::Align(bytes)); });
    llvm::PHINode* value = b_.CreatePHI(type, 2);
    value->addIncoming(load, load->getParent());
    value->addIncoming(llvm::Constant::getNullValue(type), before);
    b_.CreateAlignedStore(value, to, llvm::Align(bytes));
  }

  /// 16 rows or columns, one step deep: the first and the second eight for half of the step, then for the other half.
  Values loadPiece(const Side& side, Index tile, int piece, int step) const {
    const Index line = thread_ % 8, outer = side.own + thread_ / 8 % 2 * 8 + 16 * piece;
    const Index depthBytes = thread_ / 16 % 2 * kChunk + step * kStepBytes;
    const Index offset = side.isTransposed ? (depthBytes / size_ + line) * side.pitch() + outer * size_
                                           : (outer + line) * side.pitch() + depthBytes;
    Values words =
        unit_.inlinePtx(fmt::format("ldmatrix.sync.aligned.m8n8.x4{}.shared.b16 {}, [$4];",
                                    side.isTransposed ? ".trans" : "", registerList(0, 4)),
                        std::vector<llvm::Type*>(4, b_.getInt32Ty()),
                        b_.CreatePtrAdd(side.stages, (tile % 2 * kStageBytes + offset).value), Effect::Convergent);
    if (product_.element != ir::Type::F32) return words;
    for (Value*& word : words) {
      word = unit_.inlinePtx("cvt.rna.tf32.f32 $0, $1;", b_.getInt32Ty(), b_.CreateBitCast(word, b_.getFloatTy()),
                             Effect::None)[0];
    }
    return words;
  }

  void multiply(llvm::MutableArrayRef<Value*> sums, const Values& rows, const Values& columns) const {
    const std::string_view type = product_.element == ir::Type::F32 ? "tf32" : nameOf(product_.element);
    Values operands = rows;
    llvm::append_range(operands, llvm::concat<Value* const>(columns, sums));
    const std::string text =
        fmt::format("mma.sync.aligned.m16n8k{0}.row.col.f32.{1}.{1}.f32 {2}, {3}, {{{4}}}, {5};",
                    columns.size() * kChunk / size_, type, registerList(0, 4), registerList(4, rows.size()),
                    columns.size() == 1 ? "$6" : "$8, $9", registerList(operands.size(), 4));
    llvm::copy(unit_.inlinePtx(text, std::vector<llvm::Type*>(4, b_.getFloatTy()), operands, Effect::Convergent),
               sums.begin());
  }

  void multiplyStep(Values& sums, Index tile, int step) const {
    const Values columns[] = {loadPiece(right_, tile, 0, step), loadPiece(right_, tile, 1, step)};
    for (int i = 0; i < kRowPieces; ++i) {
      const Values a = loadPiece(left_, tile, i, step);
      for (int j = 0; j < kColumnPieces; ++j) {
        const auto own = llvm::MutableArrayRef(sums).slice(4 * (i * kColumnPieces + j), 4);
        Value* near = columns[j / 2][j % 2];
        Value* far = columns[j / 2][j % 2 + 2];
        if (unit_.architecture.isAmpere()) {
          multiply(own, a, {near, far});
        } else {
          multiply(own, {a[0], a[1]}, {near});
          multiply(own, {a[2], a[3]}, {far});
        }
      }
    }
  }

  /// One barrier a tile is enough: the stage that is filled after it was last read before it.
  Values sumTiles() const {
    const int64_t tiles = divideUp(product_.depth, tileDepth());
    for (const Side* side : {&left_, &right_}) fetch(*side, constant(0));
    llvm::BasicBlock* before = b_.GetInsertBlock();
    llvm::BasicBlock* head = unit_.newBlock();
    b_.CreateBr(head);
    b_.SetInsertPoint(head);
    const auto carry = [&](llvm::Type* type) {
      llvm::PHINode* phi = b_.CreatePHI(type, 2);
      phi->addIncoming(llvm::Constant::getNullValue(type), before);
      return phi;
    };
    llvm::PHINode* counter = carry(b_.getInt64Ty());
    std::vector<llvm::PHINode*> carried(4 * kRowPieces * kColumnPieces);
    std::ranges::generate(carried, [&] { return carry(b_.getFloatTy()); });
    Values sums(carried.begin(), carried.end());

    const Index tile{&b_, counter}, next = tile + 1;
    if (unit_.architecture.isAmpere()) unit_.inlinePtx("cp.async.wait_all;", {}, {}, Effect::Convergent);
    unit_.inlinePtx("bar.sync 0;", {}, {}, Effect::Convergent);
    when(next < tiles, [&] {
      for (const Side* side : {&left_, &right_}) fetch(*side, next);
    });
    for (int step = 0; step < kTileBytes / kStepBytes; ++step) multiplyStep(sums, tile, step);

    counter->addIncoming(next.value, b_.GetInsertBlock());
    for (const auto& [phi, sum] : llvm::zip(carried, sums)) phi->addIncoming(sum, b_.GetInsertBlock());
    llvm::BasicBlock* after = unit_.newBlock();
    b_.CreateCondBr(next < tiles, head, after);
    b_.SetInsertPoint(after);
    return sums;
  }

  Unit& unit_;
  llvm::IRBuilder<>& b_;
  const Values arguments_;
  const Product& product_;
  const int64_t size_;  ///< Of an element.
  const Index thread_, block_, batch_;
  const Side left_, right_;
};

}  // namespace

void emitProduct(Unit& unit, llvm::ArrayRef<Value*> arguments, const Product& product, ir::Kernel epilogue) {
  unit.locate(epilogue.location);
  ProductWriter(unit, arguments, product).emit(std::move(epilogue));
}

}  // namespace rewarp::nvptx
