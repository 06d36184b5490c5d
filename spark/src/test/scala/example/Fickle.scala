package example

import java.util.concurrent.atomic.AtomicLong

import org.apache.spark.sql.SparkSession

/** A source that Spark takes for deterministic, as it does a database's table, and that gives other rows each time. */
object Fickle {
  private val runs = new AtomicLong

  /** The n-th run gives the id 10 n. */
  def register(spark: SparkSession, view: String): Unit = {
    import spark.implicits._
    runs.set(0)
    spark.sparkContext.parallelize(Seq(0), 1).map(_ => runs.incrementAndGet() * 10).toDF("id")
      .createOrReplaceTempView(view)
  }
}
