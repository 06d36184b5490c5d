package lakedex.spark.build

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.SparkSession
import org.apache.spark.{HashPartitioner, TaskContext}

import lakedex.spark.core.{In, Out, Worker}

/** A build in which the core's own code runs on both sides of a shuffle: see src/maintenance/exchange.h.
  *
  * @param layout as the core has encoded it for itself
  * @param source nothing if the build only merges runs
  */
private[lakedex] final class Exchange(spark: SparkSession, layout: Array[Byte], partitions: Int,
    source: Option[EntrySource]) {
  private val entries = source.map(_.scan(inWholeFiles = true))

  /** By partition. One more than `partitions` holds the notes. */
  private val pieces: RDD[(Int, Array[Byte])] = withSettings {
    entries.fold(spark.sparkContext.parallelize(Seq.empty[(Int, Array[Byte])], partitions + 1)) { scan =>
      val scatter = new Scatter(Worker.forBuild(spark, usesHome = false), layout, partitions,
        source.get.columns.map(_.field))
      scan.execute().mapPartitions(scatter.piecesOf).partitionBy(new HashPartitioner(partitions + 1))
    }
  }

  def writeNotes(out: Out): Unit = {
    for (notes <- run(Seq(partitions))(Exchange.joined)) out.raw(notes, 0, notes.length)
    if (partitions == 0) release()
  }

  /** Answers with the leaves of the attempts whose results Spark took. */
  def gather(stem: String, parameters: Array[Byte], out: Out): Unit = {
    var answers = Array.empty[Array[Byte]]
    try {
      val shared = spark.sparkContext.broadcast(new Out().bytes(layout).text(stem).bytes(parameters).toArray)
      val worker = Worker.forBuild(spark, usesHome = true)
      answers = run(0 until partitions)((task, own) => Exchange.gathered(worker, shared.value, task, own))
    } finally {
      release()
      Attempts.removeAllBut(answers.toList.flatMap(Exchange.leafNumbers), stem, spark.sessionState.newHadoopConf())
    }
    for (answer <- answers) out.raw(answer, 0, answer.length)
  }

  /** Frees the executors' disks now, and not when the driver next collects its garbage. */
  def release(): Unit = pieces.cleanShuffleDependencies(blocking = false)

  private def run(some: Seq[Int])(work: (TaskContext, Exchange.Pieces) => Array[Byte]): Array[Array[Byte]] =
    withSettings(spark.sparkContext.runJob(pieces, work, some))

  /** Any job may have to read files again, if an executor is lost. */
  private def withSettings[A](jobs: => A): A = entries.fold(jobs)(EntrySource.withSettingsOf(_)(jobs))
}

private[lakedex] object Exchange {
  private type Pieces = Iterator[(Int, Array[Byte])]

  private def append(pieces: Pieces, out: Out): Out = {
    for ((_, piece) <- pieces) out.raw(piece, 0, piece.length)
    out
  }

  private val joined = (_: TaskContext, pieces: Pieces) => append(pieces, new Out).toArray

  private def gathered(worker: Worker, common: Array[Byte], task: TaskContext, pieces: Pieces): Array[Byte] =
    worker.require("gather_pieces") { request =>
      request.raw(common, 0, common.length).varint(task.partitionId()).varint(Attempts.firstLeafOf(task))
      append(pieces, request)
    }.rest()

  /** Each leaf has its slice, number, offset, size, checksum and directory. */
  private def leafNumbers(answer: Array[Byte]): Seq[Long] = {
    val in = new In(answer)
    in.untilEnd((in.varint(), in.varint(), in.varint(), in.varint(), in.fixed32(), in.bytes())._2)
  }
}
