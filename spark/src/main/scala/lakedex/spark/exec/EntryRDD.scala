package lakedex.spark.exec

import java.io.{EOFException, FileNotFoundException, IOException}

import scala.collection.mutable
import scala.reflect.ClassTag

import org.apache.spark.broadcast.Broadcast
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.lakedexbridge.Internals
import org.apache.spark.sql.types.DataType
import org.apache.spark.util.SerializableConfiguration
import org.apache.spark.{InterruptibleIterator, Partition, TaskContext}

import lakedex.spark.core.{Column, Failures, HadoopPaths}
import lakedex.spark.leaf.{Block, BlockReader, DamagedPage}
import lakedex.spark.plan.Bucketing

private final case class BlockPartition(index: Int, blocks: Vector[Block]) extends Partition

/** Reads entries from leaves. A damaged or missing leaf fails the task, whatever `ignoreCorruptFiles` says.
  *
  * @param bucketing if given, the partitions are its buckets
  * @param decode gives what the RDD holds of one block
  */
private[lakedex] final class EntryRDD[A: ClassTag](@transient private val spark: SparkSession,
    @transient private val entries: Entries,
    columns: Seq[Column], types: Seq[DataType], withPointers: Boolean, bucketing: Option[Bucketing] = None,
    bytesRead: Option[SQLMetric] = None)(decode: (EntryDecoder, Block, Wanted) => Iterator[A])
    extends RDD[A](spark.sparkContext, Nil) {

  /** A lookup's blocks come with its task, and then a broadcast would take longer than all else. */
  private val hadoopConf: Option[Broadcast[SerializableConfiguration]] =
    if (entries.blocks.forall(_.bodies.isDefined)) None
    else Some(context.broadcast(new SerializableConfiguration(spark.sessionState.newHadoopConf())))
  private val runs: Either[Seq[RunRead], Broadcast[Seq[RunRead]]] =
    if (hadoopConf.isEmpty) Left(entries.runs) else Right(context.broadcast(entries.runs))

  override protected def getPartitions: Array[Partition] = {
    val groups =
      bucketing.map(_.buckets).fold(Tasks.pack(spark, entries.blocks, leastBytes = 1 << 20)(_.bytes)) { count =>
        val byBucket = Vector.fill(count)(Vector.newBuilder[Block])
        for (block <- entries.blocks; bucket <- block.firstBucket to block.lastBucket) byBucket(bucket) += block
        byBucket.map(_.result())
      }
    groups.indices.map(i => BlockPartition(i, groups(i))).toArray
  }

  override def compute(partition: Partition, task: TaskContext): Iterator[A] = {
    val blocks = partition.asInstanceOf[BlockPartition].blocks
    val reader = new BlockReader(blocks,
      { name =>
        val path = HadoopPaths.toHadoop(name, hadoopConf.get.value.value)
        HadoopPaths.fileSystemOf(path, hadoopConf.get.value.value).open(path)
      })
    task.addTaskCompletionListener[Unit](_ => reader.close())
    val decoders = mutable.Map.empty[Int, EntryDecoder]
    val rows = passesOver(partition.index).flatMap(wanted => blocks.indices.iterator.map((wanted, _))).flatMap {
      case (wanted, i) =>
        val block = blocks(i)
        val decoder = decoders.getOrElseUpdate(block.run,
          new EntryDecoder(runs.fold(identity, _.value)(block.run), columns, types, withPointers))
        try reader.decode(i, decoder.primitives)
        catch { case cause: IOException => throw failure(block.path, cause) }
        bytesRead.foreach(_.add(block.bytes))
        Internals.countInput(task, block.bytes)
        decode(decoder, block, wanted)
    }
    new InterruptibleIterator(task, rows)
  }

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
