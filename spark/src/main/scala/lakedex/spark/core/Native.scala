package lakedex.spark.core

import java.nio.file.Files
import java.util.Properties

import org.apache.spark.SPARK_VERSION

import lakedex.spark.UnsupportedException

/** The one entry to the C++ core: see src/jni/entry.cc. */
private[lakedex] final class Native private () {
  @native def call(host: Answerer, request: Array[Byte]): Array[Byte]
}

private[lakedex] object Native {
  lazy val library: Native = {
    requireKnownSpark()
    val platform = s"${sys.props("os.name")}-${sys.props("os.arch")}".replace("amd64", "x86_64")
    val packed = Option(classOf[Native].getResourceAsStream(s"/lakedex/$platform/liblakedex_jni.so")).getOrElse(
      throw new UnsupportedException(s"This lakedex jar has no library for $platform. Build it on such a machine."))
    val file = Files.createTempFile("liblakedex_jni", ".so")
    try {
      Files.write(file, packed.readAllBytes())
      System.load(file.toString)
    } finally {
      packed.close()
      Files.delete(file)
    }
    new Native
  }

  def requireKnownSpark(): Unit = {
    val built = new Properties
    val stream = classOf[Native].getResourceAsStream("/lakedex/build.properties")
    try built.load(stream)
    finally stream.close()
    val line = built.getProperty("spark")
    if (!SPARK_VERSION.startsWith(line + "."))
      throw new UnsupportedException(
        s"This lakedex jar is for Spark $line, not $SPARK_VERSION. Use that version's jar.")
  }
}
