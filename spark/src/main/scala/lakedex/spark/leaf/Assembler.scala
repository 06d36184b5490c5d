package lakedex.spark.leaf

import java.lang.Double.longBitsToDouble

import scala.collection.mutable.ArrayBuffer

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow
import org.apache.spark.sql.catalyst.util.{ArrayBasedMapData, GenericArrayData}
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

import lakedex.spark.core.{Field, Kind, Scalars}

/** Makes one column's values from its decoded primitive columns. The values hold until the next block is decoded. */
private[lakedex] sealed abstract class Assembler {
  def startBlock(): Unit = ()

  /** The rows of a block are asked for in order. */
  def set(row: Int, target: InternalRow, at: Int): Unit
}

private[lakedex] object Assembler {

  /** `dataType` may be wider than what the primitive columns hold. The column may lie inside structs of the leaf. */
  def apply(field: Field, dataType: DataType, primitives: Seq[PrimitiveData]): Assembler =
    if (field.isNested) new Nested(field, dataType, primitives) else new Flat(field, dataType, primitives.head)

  private final class Flat(field: Field, dataType: DataType, data: PrimitiveData) extends Assembler {
    private val shortcut = dataType match {
      case IntegerType | DateType => Kind.Int32
      case LongType | TimestampType | TimestampNTZType => Kind.Int64
      case DoubleType => Kind.Float64
      case StringType => field.kind
      case _ => Kind.Other
    }

    override def set(row: Int, target: InternalRow, at: Int): Unit =
      if (!data.isPresent(row)) target.setNullAt(at)
      else
        shortcut match {
          case Kind.Int32 => target.setInt(at, Math.toIntExact(data.numbers(row)))
          case Kind.Int64 => target.setLong(at, data.numbers(row))
          case Kind.Float64 => target.setDouble(at, longBitsToDouble(data.numbers(row)))
          case Kind.Text =>
            target.update(at, UTF8String.fromBytes(data.bytes, data.starts(row), data.numbers(row).toInt))
          case _ => target.update(at, Scalars.toCatalyst(data.scalarAt(row), dataType, field.isUuid))
        }
  }

  private final class Cursor(val data: PrimitiveData) {
    var slot = 0
    def definition: Int = data.definitionAt(slot)
    def repetition: Int = if (slot < data.size && data.primitive.maxRepetition > 0) data.repetitions(slot).toInt else 0
  }

  private final class Nested(field: Field, dataType: DataType, primitives: Seq[PrimitiveData]) extends Assembler {
    private val cursors = primitives.map(new Cursor(_))
    private val top =
      new Node(field, dataType, cursors, primitives.head.primitive.maxDefinition - levelsBelow(field), 0)
    private var nextRow = 0

    override def startBlock(): Unit = {
      nextRow = 0
      cursors.foreach(_.slot = 0)
    }

    override def set(row: Int, target: InternalRow, at: Int): Unit = {
      for (cursor <- cursors; _ <- nextRow until row) {
        cursor.slot += 1
        while (cursor.repetition > 0) cursor.slot += 1
      }
      nextRow = row + 1
      val value = top.next()
      if (value == null) target.setNullAt(at) else target.update(at, value)
    }
  }

  /** By how much a present first child's definition level exceeds its parent's. A map's key is required. */
  private def stepInto(field: Field, child: Int): Int =
    if (field.kind == Kind.Struct || (field.kind == Kind.Map && child == 0)) 1 else 2

  private def levelsBelow(field: Field): Int =
    if (field.isNested) stepInto(field, 0) + levelsBelow(field.children.head) else 0

  private final class Node(field: Field, dataType: DataType, cursors: Seq[Cursor], present: Int, depth: Int) {
    private val first = cursors.head
    private val children: Seq[Node] = {
      val types = dataType match {
        case struct: StructType => struct.map(_.dataType)
        case list: ArrayType => Seq(list.elementType)
        case map: MapType => Seq(map.keyType, map.valueType)
        case _ => Nil
      }
      val firsts = field.children.scanLeft(0)(_ + _.primitiveCount)
      val inner = if (field.kind == Kind.Struct) depth else depth + 1
      types.indices.map(i =>
        new Node(field.children(i), types(i), cursors.slice(firsts(i), firsts(i + 1)), present + stepInto(field, i),
          inner))
    }

    def next(): Any =
      if (first.definition < present) passing(null)
      else
        field.kind match {
          case Kind.Struct => new GenericInternalRow(children.map(_.next()).toArray)
          case Kind.List => items().head
          case Kind.Map =>
            val parts = items()
            new ArrayBasedMapData(parts.head, parts.last)
          case _ => passing(Scalars.toCatalyst(first.data.scalarAt(first.slot), dataType, field.isUuid))
        }

    private def passing(value: Any): Any = {
      cursors.foreach(_.slot += 1)
      value
    }

    private def items(): Seq[GenericArrayData] = {
      val parts = children.map(_ => ArrayBuffer.empty[Any])
      var more = first.definition > present
      if (!more) passing(null)
      while (more) {
        for (i <- children.indices) parts(i) += children(i).next()
        more = first.repetition > depth
      }
      parts.map(part => new GenericArrayData(part.toArray))
    }
  }
}
