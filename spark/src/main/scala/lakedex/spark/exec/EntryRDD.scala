package lakedex.spark.exec

import java.io.{EOFException, FileNotFoundException, IOException}

import scala.collection.mutable
import scala.reflect.ClassTag

import org.apache.hadoop.fs.FSDataInputStream
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.lakedexbridge.Internals
import org.apache.spark.sql.types.DataType
import org.apache.spark.util.SerializableConfiguration
import org.apache.spark.{InterruptibleIterator, Partition, TaskContext}

import lakedex.spark.core.{Column, Failures, HadoopPaths}
import lakedex.spark.leaf.{Block, BlockReader, DamagedPage, Leaf, Slice}
import lakedex.spark.plan.Bucketing

private final case class EntryPartition(index: Int, task: EntryTask) extends Partition

/** Reads entries from leaves. A damaged or missing leaf fails the task, whatever `ignoreCorruptFiles` says.
  *
  * @param bucketing if given, the partitions are its buckets
  * @param tasks if given, the partitions are these
  * @param decode gives what the RDD holds of one block
  */
private[lakedex] final class EntryRDD[A: ClassTag](@transient private val spark: SparkSession,
    @transient private val entries: Entries,
    columns: Seq[Column], types: Seq[DataType], withPointers: Boolean, bucketing: Option[Bucketing] = None,
    bytesRead: Option[SQLMetric] = None, @transient private val tasks: Option[Vector[EntryTask]] = None)(
    decode: (EntryDecoder, Block, Wanted) => Iterator[A])
    extends RDD[A](spark.sparkContext, Nil) {

  /** A lookup's blocks come with its task, and then a broadcast would take longer than all else. */
  private val hadoopConf: Option[Broadcast[SerializableConfiguration]] =
    if (entries.areAtHand) None
    else Some(context.broadcast(new SerializableConfiguration(spark.sessionState.newHadoopConf())))
  private val runs: Either[Seq[(RunRead, Option[LiveFiles])], Broadcast[Seq[(RunRead, Option[LiveFiles])]]] = {
    val all = entries.runs.map { run =>
      val constants = columns.indices.filter(run.columns(_).first < 0).map(i => (columns(i).field, types(i)))
      (run.copy(files = None), run.files.map(new LiveFiles(_, entries.equalityDeletes, constants)))
    }
    if (hadoopConf.isEmpty) Left(all) else Right(context.broadcast(all))
  }

  override protected def getPartitions: Array[Partition] = {
    def groups =
      bucketing.map(_.buckets).fold(Tasks.pack(spark, entries.slices, leastBytes = 1 << 20)(_.bytes)) { count =>
        val byBucket = Vector.fill(count)(Vector.newBuilder[Slice])
        for (slice <- entries.slices; bucket <- slice.firstBucket to slice.lastBucket) byBucket(bucket) += slice
        byBucket.map(_.result())
      }
    val all = tasks.getOrElse(groups.map(EntryTask(_)))
    Array.tabulate[Partition](all.size)(i => EntryPartition(i, all(i)))
  }

  override def compute(partition: Partition, task: TaskContext): Iterator[A] = {
    var reader = Option.empty[BlockReader]
    task.addTaskCompletionListener[Unit](_ => reader.foreach(_.close()))
    val decoders = mutable.Map.empty[Int, EntryDecoder]
    def decoderOf(number: Int) = decoders.getOrElseUpdate(number, {
        val (run, files) = runOf(number)
        new EntryDecoder(run, files.orNull, columns, types, withPointers)
      })
    def read(blocks: Vector[Block], wanted: Wanted): Iterator[A] = {
      reader.foreach(_.close())
      reader = Some(new BlockReader(blocks, open))
      blocks.indices.iterator.flatMap { i =>
        val (block, decoder) = (blocks(i), decoderOf(blocks(i).run))
        reading(block.path)(reader.get.decode(i, decoder.primitives))
        bytesRead.foreach(_.add(block.bytes))
        Internals.countInput(task, block.bytes)
        decode(decoder, block, wanted)
      }
    }
    val own = partition.asInstanceOf[EntryPartition].task
    new InterruptibleIterator(task,
      passesOver(partition.index).flatMap(wanted => blocksOf(own, wanted.bucket).flatMap(read(_, wanted))))
  }

  /** Those that the driver has listed, and then those of one leaf at a time. */
  private def blocksOf(task: EntryTask, bucket: Int): Iterator[Vector[Block]] =
    Iterator(task.slices.collect { case block: Block => block }) ++ task.slices.iterator.collect { case leaf: Leaf =>
      val format = runOf(leaf.run)._1.format
      val blocks = reading(format.directoryPathOf(leaf)) {
        val stream = open(format.directoryPathOf(leaf))
        try leaf.blocks(format, task.keys, stream)
        finally stream.close()
      }
      blocks.filter(block => bucket < 0 || (block.firstBucket <= bucket && bucket <= block.lastBucket))
    }

  private def runOf(number: Int): (RunRead, Option[LiveFiles]) = runs.fold(identity, _.value)(number)

  private def open(name: String): FSDataInputStream = {
    val path = HadoopPaths.toHadoop(name, hadoopConf.get.value.value)
    HadoopPaths.fileSystemOf(path, hadoopConf.get.value.value).open(path)
  }

  private def reading[B](path: String)(read: => B): B =
    try read
    catch { case cause: IOException => throw failure(path, cause) }

  /** Leaves have NULL last, and Spark sorts it first. */
  private def passesOver(partition: Int): Iterator[Wanted] = bucketing match {
    case Some(by) if by.movesNulls && partition == EntryRDD.HashOfNull % by.buckets =>
      Iterator(true, false).map(isNull => Wanted(partition, Some((by.keys.head, isNull))))
    case _ => Iterator(Wanted(if (bucketing.isDefined) partition else -1))
  }

  private def failure(path: String, cause: IOException): Exception = cause match {
    case _: DamagedPage | _: EOFException | _: FileNotFoundException =>
      val what = if (cause.isInstanceOf[FileNotFoundException]) "missing" else "damaged"
      Failures.exceptionOf(Failures.IndexDamaged,
        s"The index file '$path' is $what. Verify the index with repair, and plan the query anew.")
    case _ => Failures.exceptionOf(Failures.HomeUnreachable, s"Cannot read '$path': ${Failures.summary(cause)}")
  }
}

private object EntryRDD {

  /** The seed of Spark's hash. */
  private final val HashOfNull = 42
}
