package lakedex.spark.core

import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.{Files, Path, Paths}

import scala.util.Random

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.unsafe.types.UTF8String

import lakedex.spark.build.{EntrySource, RunBuilder, WrittenLeaf}
import lakedex.spark.leaf.{LeafFormat, LeafWriter, Pages, Section}
import lakedex.spark.source.IcebergFiles

/** Runs lakedex's operations on a table that has only metadata. The driver's side is the real one, in C++ and in Scala.
  * This class answers in the executors' place.
  *
  * Spark schedules the real tasks of a job on an index, and each ends before it reads. A job on data files is only cut
  * into tasks. Every leaf is a hard link to one real leaf, and the run's header gets bounds that spread them over the
  * keys. No data file has a page map.
  */
final class Simulation(spark: SparkSession, scratch: String, keys: Long, rowsPerFile: Long) {
  private val LeafRows = 1000000
  private val LinksPerFile = 50000
  private val random = new Random(1)
  private var model = Option.empty[(Array[Byte], Array[Byte])]
  private var original: Path = _
  private var links = 0

  /** Of the largest job since the last call. */
  private var mostTasks = 0

  def takeMostTasks(): Int =
    try mostTasks
    finally mostTasks = 0

  def schedule(rows: RDD[InternalRow]): Unit = {
    mostTasks = math.max(mostTasks, rows.getNumPartitions)
    spark.sparkContext.runJob(rows, Simulation.readNothing)
  }

  /** Takes and gives JSON. */
  def run(operation: String, arguments: String): String = {
    val request = new Out().text(operation)
    val host = new Host(spark, Core.writeSettings(spark, request), None, isQuery = false)
    val answerer = new Answerer {
      override protected def dispatch(question: String, in: In, out: Out): Any = question match {
        case "write_sorted" => writeSorted(in, out)
        case "digests" => digests(in, out)
        case "spread" => spread(in, out)
        case _ =>
          val answer = host.answer(in.array)
          if (answer(0) != 0) throw Failures.exceptionOf(answer(0) - 1, new String(answer.tail, UTF_8))
          out.raw(answer, 1, answer.length - 1)
      }
    }
    try answerer.call(Native.library, request.text(arguments)).remainingText()
    finally host.close()
  }

  private def sourceIn(in: In) =
    EntrySource.read(spark, in, _ => IcebergFiles.overHadoop(spark.sessionState.newHadoopConf()))

  private def plan(source: EntrySource, rows: RDD[InternalRow]): Unit =
    if (source.from.isLeft) schedule(rows) else mostTasks = math.max(mostTasks, rows.getNumPartitions)

  private def writeSorted(in: In, out: Out): Unit = {
    val source = sourceIn(in)
    val builder = new RunBuilder(source, in)
    require(builder.ownDirectories && builder.merge.nonEmpty == source.from.isLeft)
    plan(source, source.scan(tasks = Some(builder.merge).filter(_.nonEmpty)).execute())
    val (bytes, summary) = model.getOrElse(writeModel(builder))
    val crc = Pages.checksum(bytes, 0, bytes.length)
    val count = math.max(1, source.rows / LeafRows)
    val starts = 0L +: Vector.fill(count.toInt - 1)((random.nextDouble() * keys).toLong).sorted :+ keys
    for (number <- 0 until count.toInt) {
      if (links % LinksPerFile == 0) original = Files.write(Paths.get(scratch, s"leaf-$links"), bytes)
      links += 1
      Files.createLink(Paths.get(LeafFormat.pathOf(builder.stem, number)), original)
      val real = new In(summary)
      val bounded = new Out().varint(real.varint()).varint(real.varint())
      Section.read(real).write(bounded).varint(1)
      Seq(starts(number), starts(number + 1)).foreach(Scalars.write(_, bounded))
      WrittenLeaf(number, bytes.length, crc, bounded.toArray, hasAncient = false).write(out)
    }
  }

  /** With the columns id, name and amount. */
  private def writeModel(builder: RunBuilder): (Array[Byte], Array[Byte]) = {
    Files.createDirectories(Paths.get(builder.stem).getParent)
    val writer = new LeafWriter(builder.layout, true, { (leaf, summary, _) =>
      require(model.isEmpty)
      model = Some((leaf.toArray, summary))
    })
    for (id <- 0L until LeafRows) {
      val name = UTF8String.fromString(s"user-$id")
      writer.add(InternalRow(id, random.nextInt(1000), random.nextInt(100000).toLong, name, random.nextInt(100).toDouble))
    }
    writer.finish()
    model.get
  }

  private def digests(in: In, out: Out): Unit = {
    val source = sourceIn(in)
    plan(source, source.scan().execute())
    def write(file: DataFile) = out.varint(file.number).varint(rowsPerFile).fixed64(0)
    source.from match {
      case Right(read) => read.files.foreach(write)
      case Left(entries) =>
        for (run <- entries.runs; files = new In(run.files.get)) while (files.position < files.array.length) {
          files.int()
          write(DataFile.read(new In(files.bytes())))
        }
    }
  }

  private def spread(in: In, out: Out): Unit = {
    val (_, command, _, items) = (in.text(), in.text(), in.bytes(), in.list(in.bytes()))
    out.flag(true)
    if (command == "map_pages") items.foreach(_ => out.flag(false))
  }
}

private object Simulation {
  private val readNothing = (_: Iterator[InternalRow]) => ()
}
