// Runs the test that the argument names. tests/python/native/test_dotnet.py starts each in a folder with tables.

var test = typeof(Program).Assembly.GetTypes().SelectMany(type => type.GetMethods()).Single(one => one.Name == args[0]);
await (test.Invoke(null, null) as Task ?? Task.CompletedTask);
