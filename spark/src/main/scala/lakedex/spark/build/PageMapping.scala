package lakedex.spark.build

import org.apache.spark.sql.SparkSession

import lakedex.spark.core.{In, Out, Worker}

/** Has the executors map the pages of data files: see src/jni/fetch.cc. It writes nothing if one of them cannot. */
private[lakedex] object PageMapping {
  def write(spark: SparkSession, worker: Worker, in: In, out: Out): Unit = {
    val (walksRemote, files) = (in.flag(), in.list(in.bytes()))
    val context = spark.sparkContext
    val answers = context.parallelize(files, math.min(files.size, context.defaultParallelism)).mapPartitions { some =>
      Iterator(
        worker.call("map_pages")(request => request.flag(walksRemote).list(some.toList)(request.bytes)).map(_.rest()))
    }.collect()
    if (answers.forall(_.isDefined)) for (answer <- answers.flatten) out.raw(answer, 0, answer.length)
  }
}
