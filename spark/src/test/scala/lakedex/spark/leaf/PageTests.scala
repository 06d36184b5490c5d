package lakedex.spark.leaf

import java.io.EOFException
import java.lang.Double.doubleToRawLongBits
import java.lang.Float.intBitsToFloat
import java.lang.management.ManagementFactory
import java.nio.file.{Files, Paths}
import java.util.SplittableRandom

import com.sun.management.ThreadMXBean
import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{FileSystem, Path}

import lakedex.spark.core.Out

/** The codec of pages. tests/unit/page_test.cc does the same to the core's, step for step.
  *
  * @param vectorFile the path of tests/vectors/pages.txt
  */
final class PageTests(vectorFile: String) {
  import PageTests._

  private def vectors(kind: String): Seq[TestVector] = {
    val found = Files.readString(Paths.get(vectorFile)).split("\n\n").toSeq
      .map(paragraph => new TestVector(paragraph.split("\n").toSeq.filterNot(_.startsWith("#"))))
      .filter(_.words(kind).nonEmpty)
    assert(found.nonEmpty)
    found
  }

  def goodVectorsDecode(): Unit = for (vector <- vectors("written") ++ vectors("read"))
    assert(decode(vector.column, vector.page).contains(vector.slots), vector.name)

  def vectorsEncode(): Unit = for (vector <- vectors("written"))
    assert(encode(vector.column, vector.slots).toArray.sameElements(vector.page.body), vector.name)

  def malformedVectorsAreRefused(): Unit = for (vector <- vectors("refused"))
    assert(decode(vector.column, vector.page).isEmpty, vector.name)

  def randomPages(): Unit = {
    val agreed = vectors("random").head
    val seeds = new SplittableRandom(agreed.number("seed"))
    val encoded, outcomes = new Out
    var compressedPages = 0
    for (round <- 0 until agreed.number("pages")) {
      val random = new Draws(seeds.nextLong())
      val column = randomColumn(random)
      val slots = randomSlots(column, random)
      val body = encode(column, slots)
      encoded.raw(body)
      val plain = StoredPage(body.toArray, body.size, slots.size)
      assert(decode(column, plain).contains(slots), s"page $round")
      val cut = random.below(body.size)
      assert(decode(column, StoredPage(plain.body.take(cut), cut, slots.size)).isEmpty, s"page $round, cut short")
      for (_ <- 0 until agreed.number("damages"))
        outcomes.list(decodeDamaged(column, damage(plain, random))) { slot =>
          outcomes.byte(slot.repetition).byte(slot.definition).fixed64(slot.number).bytes(slot.bytes.toArray)
        }

      // The versions of LZ4 may differ, so these outcomes are not compared.
      val stored = plain.copy(body = Pages.storedBody(column, body, new Out).toArray)
      if (stored.body.length < body.size) {
        compressedPages += 1
        assert(decode(column, stored).contains(slots), s"page $round, compressed")
        for (_ <- 0 until agreed.number("damages")) decodeDamaged(column, damage(stored, random))
      }
    }
    assert(compressedPages > agreed.number("pages") / 10)
    for ((field, bytes) <- Seq("encoded_crc" -> encoded, "damaged_crc" -> outcomes)) {
      val crc = Integer.toUnsignedString(Pages.checksum(bytes.array, 0, bytes.size))
      assert(agreed.words(field) == Seq(crc), s"$field is $crc")
    }
  }

  def aPageBeyondItsFileTakesNoMemory(): Unit = {
    val files = FileSystem.getLocal(new Configuration).getRaw
    val block = Block(0, vectorFile, 1, 0, 0, Array(Page(4, 1 << 30, 1 << 30, 1, 0)), None, None)
    val reader = new BlockReader(Vector(block), path => files.open(new Path(path)))
    val isRefused = inLittleMemory {
      try { reader.decode(0, Seq(new PrimitiveData(columnOf(Physical.Int64, 0, 0)))); false }
      catch { case _: EOFException => true }
      finally reader.close()
    }
    assert(isRefused)
  }
}

private object PageTests {

  /** @param number an integer, or the bits of a double */
  final case class Slot(repetition: Int, definition: Int, number: Long = 0, bytes: Seq[Byte] = Nil)

  final case class StoredPage(body: Array[Byte], plainSize: Int, slots: Int)

  private val Types = Seq(
    "boolean" -> Physical.Bool,
    "int32" -> Physical.Int32,
    "int64" -> Physical.Int64,
    "float" -> Physical.Float32,
    "double" -> Physical.Float64,
    "bytes" -> Physical.Bytes,
    "fixed16" -> Physical.Fixed16
  )

  def columnOf(physical: Int, maxDefinition: Int, maxRepetition: Int): PrimitiveColumn =
    PrimitiveColumn(physical, isDecimal = false, maxDefinition, maxRepetition, Nil, Long.MinValue)

  def encode(column: PrimitiveColumn, slots: Seq[Slot]): Out = {
    val (data, page) = (new PrimitiveData(column), new Out)
    for (slot <- slots) {
      data.add(slot.repetition, slot.definition, if (column.holdsBytes) slot.bytes.size else slot.number)
      data.written.raw(slot.bytes.toArray, 0, slot.bytes.size)
    }
    Pages.encode(data, page)
    page
  }

  def inLittleMemory[A](work: => A): A = {
    val threads = ManagementFactory.getThreadMXBean.asInstanceOf[ThreadMXBean]
    val before = threads.getCurrentThreadAllocatedBytes
    val result = work
    assert(threads.getCurrentThreadAllocatedBytes - before < (32 << 20), "a small page took much memory")
    result
  }

  /** As in a scan, the reader's buffer still holds the page before. */
  private var current: Block = _
  private val reader = new BlockReader(
    new IndexedSeq[Block] {
      override def length: Int = 1
      override def apply(i: Int): Block = current
    }, _ => throw new IllegalStateException)

  /** Nothing if the page is damaged. Its checksum is right, so that the decoder gets to see it. */
  def decode(column: PrimitiveColumn, stored: StoredPage): Option[Seq[Slot]] = {
    val size = stored.body.length
    val page = Page(0, size, stored.plainSize, stored.slots, Pages.checksum(stored.body, 0, size))
    current = Block(0, "", stored.slots, 0, 0, Array(page), None, Some(stored.body))
    val data = new PrimitiveData(column)
    inLittleMemory {
      try Some(reader.decode(0, Seq(data)))
      catch { case _: DamagedPage => None }
    }.map { _ =>
      Vector.tabulate(data.size) { i =>
        val slot = Slot(data.repetitions(i), data.definitionAt(i))
        if (column.holdsBytes) slot.copy(bytes = data.bytesAt(i).toSeq) else slot.copy(number = data.numbers(i))
      }
    }
  }

  /** One paragraph of the file. */
  final class TestVector(lines: Seq[String]) {
    def name: String = lines.head
    def number(field: String): Int = words(field).head.toInt

    def words(field: String): Seq[String] =
      lines.filter(_.startsWith(s"$field:")).flatMap(_.split(" +").tail).map(_.split('*')).flatMap { parts =>
        Seq.fill(if (parts.length == 1) 1 else parts.head.toInt)(parts.last)
      }

    def column: PrimitiveColumn = {
      val path = words("column").init
      columnOf(Types.toMap.apply(words("column").last), path.count(_ != "required"), path.count(_ == "repeated"))
    }

    def page: StoredPage = {
      val body = words("body").flatMap(bytesOfHex).toArray
      StoredPage(body, words("plain_size").headOption.fold(body.length)(_.toInt), number("slots"))
    }

    def slots: Seq[Slot] = {
      def levels(field: String) = words(field).map(_.toInt).padTo(number("slots"), 0)
      val (primitive, values) = (column, words("values").iterator)
      levels("repetitions").zip(levels("definitions")).toVector.map { case (repetition, definition) =>
        val slot = Slot(repetition, definition)
        if (definition < primitive.maxDefinition) slot
        else if (primitive.holdsIntegers) slot.copy(number = values.next().toLong)
        else if (primitive.holdsBytes) slot.copy(bytes = bytesOfHex(values.next().tail))
        else slot.copy(number = doubleToRawLongBits(values.next().toDouble))
      }
    }

    private def bytesOfHex(hex: String): Seq[Byte] = hex.grouped(2).map(Integer.parseInt(_, 16).toByte).toVector
  }

  final class Draws(seed: Long) {
    private val random = new SplittableRandom(seed)

    def next(): Long = random.nextLong()
    def below(end: Int): Int = ((next() >>> 1) % end).toInt
    def oneOf(choices: Int*): Int = choices(below(choices.size))
  }

  def randomColumn(random: Draws): PrimitiveColumn = {
    val physical = Types(random.below(Types.size))._2
    val maxDefinition = random.oneOf(0, 1, 1, 1, 2, 3, 5, 20, 128, 201)
    columnOf(physical, maxDefinition, random.below(maxDefinition / 2 + 1))
  }

  def randomSlots(column: PrimitiveColumn, random: Draws): Seq[Slot] = {
    val count = if (random.below(4) == 0) random.oneOf(1, 8, 32, 33, 128, 129, 130, 1024) else 1 + random.below(200)
    val nullsInEight = if (column.maxDefinition == 0) 0 else random.oneOf(0, 0, 1, 4, 7, 8)
    val width = 1 + random.below(64)
    Vector.tabulate(count) { i =>
      val slot = Slot(if (i == 0) 0 else random.below(column.maxRepetition + 1), column.maxDefinition)
      if (random.below(8) < nullsInEight) slot.copy(definition = random.below(column.maxDefinition))
      else {
        val bits = random.next() >> (64 - width)
        column.physical match {
          case Physical.Bool => slot.copy(number = bits & 1)
          case Physical.Int32 => slot.copy(number = bits.toInt)
          case Physical.Float32 => slot.copy(number = doubleToRawLongBits(intBitsToFloat(bits.toInt).toDouble))
          case Physical.Int64 | Physical.Float64 => slot.copy(number = bits)
          case _ =>
            val size = if (column.physical == Physical.Fixed16) 16 else random.below(width)
            slot.copy(bytes = Vector.tabulate(size)(at => (bits >> (at % 8 * 8)).toByte))
        }
      }
    }
  }

  def damage(page: StoredPage, random: Draws): StoredPage = {
    val body = page.body
    // Levels and headers are near the start.
    val at = random.below(if (random.below(2) == 0) body.length else math.min(body.length, 24))
    val damaged = random.below(6) match {
      case 0 => page.copy(body = body.take(at))
      case 1 => page.copy(body = body.updated(at, (body(at) ^ (1 << random.below(8))).toByte))
      case 2 => page.copy(body = body.updated(at, random.oneOf(0, 1, 64, 65, 127, 128, 255).toByte))
      case 3 => page.copy(body = body.take(at) ++ Array.fill[Byte](1 + random.below(10))(-1) ++ body.drop(at))
      case 4 => page.copy(slots = 1 + random.below(page.slots + 8))
      case _ => page.copy(body = body.take(at) ++ body.drop(at + 1), plainSize = page.plainSize << random.below(16))
    }
    // A leaf's directory sees to it that no body is larger than its plain size.
    val size = damaged.body.length
    damaged.copy(plainSize = if (body.length == page.plainSize) size else math.max(damaged.plainSize, size))
  }

  /** What a damaged page decodes to must be a page's values too. It is empty if the page is refused. */
  def decodeDamaged(column: PrimitiveColumn, page: StoredPage): Seq[Slot] = {
    val decoded = decode(column, page)
    for (slots <- decoded) {
      assert(slots.size == page.slots)
      assert(slots.forall(slot => slot.repetition <= column.maxRepetition && slot.definition <= column.maxDefinition))
    }
    decoded.getOrElse(Nil)
  }
}
