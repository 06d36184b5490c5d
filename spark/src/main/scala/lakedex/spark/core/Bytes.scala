package lakedex.spark.core

import java.nio.charset.StandardCharsets.UTF_8
import java.nio.{ByteBuffer, ByteOrder}
import java.util.Arrays

/** Writes the encodings of src/common/bytes.h, which both leaves and the messages to the core use. */
private[lakedex] final class Out {
  private var buffer = ByteBuffer.allocate(256).order(ByteOrder.LITTLE_ENDIAN)

  def size: Int = buffer.position()

  /** Holds `size` bytes, until the next write. */
  def array: Array[Byte] = buffer.array()
  def toArray: Array[Byte] = Arrays.copyOf(array, size)
  def clear(): Unit = buffer.clear()

  def byte(value: Int): Out = put(1)(_.put(value.toByte))
  def flag(value: Boolean): Out = byte(if (value) 1 else 0)
  def fixed32(value: Int): Out = put(4)(_.putInt(value))
  def fixed64(value: Long): Out = put(8)(_.putLong(value))
  def raw(bytes: Array[Byte], from: Int, count: Int): Out = put(count)(_.put(bytes, from, count))
  def raw(bytes: Array[Byte]): Out = raw(bytes, 0, bytes.length)
  def raw(other: Out): Out = raw(other.array, 0, other.size)
  def bytes(value: Array[Byte]): Out = varint(value.length).raw(value, 0, value.length)
  def text(value: String): Out = bytes(value.getBytes(UTF_8))
  def zigzag(value: Long): Out = varint((value << 1) ^ (value >> 63))

  def varint(value: Long): Out = {
    var rest = value
    while ((rest & ~0x7fL) != 0) {
      byte(rest.toInt | 0x80)
      rest >>>= 7
    }
    byte(rest.toInt)
  }

  def list[A](items: Iterable[A])(write: A => Any): Out = {
    varint(items.size)
    items.foreach(write)
    this
  }

  /** Appends `count` bytes, which `write` puts into an array from an offset on. */
  def fill(count: Int)(write: (Array[Byte], Int) => Any): Out = put(count) { room =>
    write(room.array(), size)
    room.position(size + count)
  }

  /** Makes room for `count` more bytes, which the caller puts into the result. */
  def reserve(count: Int): ByteBuffer = {
    if (buffer.remaining() < count) {
      val capacity = math.max(Math.addExact(size, count), size + size / 2)
      buffer = ByteBuffer.allocate(capacity).order(ByteOrder.LITTLE_ENDIAN).put(array, 0, size)
    }
    buffer
  }

  @inline private def put(count: Int)(write: ByteBuffer => Any): Out = {
    write(reserve(count))
    this
  }
}

/** Reads what `Out` writes. */
private[lakedex] class In(val array: Array[Byte], start: Int = 0) {
  val buffer: ByteBuffer = ByteBuffer.wrap(array).order(ByteOrder.LITTLE_ENDIAN)
  var position: Int = start

  /** Returns where the skipped bytes start. */
  def skip(count: Int): Int = {
    position += count
    position - count
  }

  def byte(): Int = array(skip(1)) & 0xff
  def flag(): Boolean = byte() != 0
  def fixed32(): Int = buffer.getInt(skip(4))
  def fixed64(): Long = buffer.getLong(skip(8))
  def int(): Int = Math.toIntExact(varint())
  def raw(count: Int): Array[Byte] = Arrays.copyOfRange(array, skip(count), position)
  def rest(): Array[Byte] = raw(array.length - position)
  def bytes(): Array[Byte] = raw(int())
  def text(): String = new String(bytes(), UTF_8)
  def remainingText(): String = new String(rest(), UTF_8)
  def list[A](read: => A): Vector[A] = Vector.fill(int())(read)
  def untilEnd[A](read: => A): Vector[A] =
    Iterator.continually(()).takeWhile(_ => position < array.length).map(_ => read).toVector
  def optional[A](read: => A): Option[A] = if (flag()) Some(read) else None

  def zigzag(): Long = {
    val value = varint()
    (value >>> 1) ^ -(value & 1)
  }

  def varint(): Long = {
    var value = 0L
    var shift = 0
    var last = 0x80
    while (last >= 0x80) {
      last = byte()
      value |= (last & 0x7fL) << shift
      shift += 7
    }
    value
  }
}
