package lakedex.spark.build

import org.apache.spark.sql.SparkSession

import lakedex.spark.core.{In, Out, Worker}

/** Has each task run one of the core's commands on some of a list of items: see src/jni/engine.h. */
private[lakedex] object Spread {
  def write(spark: SparkSession, worker: Worker, in: In, out: Out): Unit = {
    val (command, common, items) = (in.text(), in.bytes(), in.list(in.bytes()))
    val answers = spark.sparkContext.parallelize(items, in.int()).mapPartitions { some =>
      Iterator(worker.call(command)(request => request.raw(common).list(some.toList)(request.bytes)).map(_.rest()))
    }.collect()
    out.flag(answers.forall(_.isDefined))
    answers.flatten.foreach(out.raw(_))
  }
}
